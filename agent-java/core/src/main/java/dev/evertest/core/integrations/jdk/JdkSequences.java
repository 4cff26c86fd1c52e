package dev.evertest.core.integrations.jdk;

import dev.evertest.core.integrations.SequenceListener;
import dev.evertest.core.jvm.Jvm;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Iterator;
import java.util.ListIterator;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Observes the JDK's streams, and iterators and iterables that are nothing else. */
public final class JdkSequences {
    private static final Set<String> TYPES = JdkClasses.names(
            "java.",
            "lang.Iterable util.Iterator util.stream.Stream util.stream.IntStream util.stream.LongStream"
                    + " util.stream.DoubleStream");

    private JdkSequences() {}

    public static boolean includes(String type) {
        return TYPES.contains(type);
    }

    /** Returns what is to take the place of a value of this declared type, or null if nothing safely can. */
    public static Object observe(Object value, String type, SequenceListener listener) {
        if (type.startsWith("java.util.stream.")) {
            return JdkClasses.contains(value.getClass()) ? peek(value, listener) : null;
        }
        if (value instanceof ListIterator) {
            boolean isPlain = type.equals("java.util.Iterator") && isOnly(value.getClass(), ListIterator.class);
            return isPlain ? new ObservedListIterator((ListIterator<?>) value, listener) : null;
        }
        if (type.equals("java.util.Iterator")) {
            return isOnly(value.getClass(), Iterator.class)
                    ? new ObservedIterator((Iterator<?>) value, listener)
                    : null;
        }
        boolean hasOneMethod = Arrays.stream(value.getClass().getMethods())
                .noneMatch(
                        it -> it.getName().matches("forEach|spliterator") && it.getDeclaringClass() != Iterable.class);
        return hasOneMethod && isOnly(value.getClass(), Iterable.class)
                ? new ObservedIterable((Iterable<?>) value, listener)
                : null;
    }

    /** The application could notice a wrapper around an object that it can cast to anything but the wrapper's interface. */
    private static boolean isOnly(Class<?> type, Class<?> wrapper) {
        if (type == null || type.isAssignableFrom(wrapper)) {
            return true;
        }
        boolean isNameless = Jvm.CURRENT.isAnonymous(type)
                || type.isSynthetic()
                || (JdkClasses.contains(type) && !Modifier.isPublic(type.getModifiers()));
        return isNameless
                && isOnly(type.getSuperclass(), wrapper)
                && Arrays.stream(type.getInterfaces()).allMatch(each -> isOnly(each, wrapper));
    }

    private static Object peek(Object stream, SequenceListener listener) {
        if (stream instanceof IntStream) {
            return ((IntStream) stream).peek(listener::onItem);
        }
        if (stream instanceof LongStream) {
            return ((LongStream) stream).peek(listener::onItem);
        }
        if (stream instanceof DoubleStream) {
            return ((DoubleStream) stream).peek(listener::onItem);
        }
        return ((Stream<?>) stream).peek(listener::onItem);
    }

    /** Only the first iteration is reported. */
    private static final class ObservedIterable implements Iterable<Object> {
        private final Iterable<?> own;
        private final AtomicReference<SequenceListener> listener;

        ObservedIterable(Iterable<?> own, SequenceListener listener) {
            this.own = own;
            this.listener = new AtomicReference<>(listener);
        }

        @Override
        @SuppressWarnings("unchecked")
        public Iterator<Object> iterator() {
            SequenceListener first = listener.getAndSet(null);
            Iterator<?> iterator = own.iterator();
            Object observed = first == null || iterator == null ? null : observe(iterator, "java.util.Iterator", first);
            return (Iterator<Object>) (observed == null ? iterator : observed);
        }

        @Override
        public String toString() {
            return own.toString();
        }
    }

    private static class ObservedIterator implements Iterator<Object> {
        private final Iterator<?> own;
        private final SequenceListener listener;

        ObservedIterator(Iterator<?> own, SequenceListener listener) {
            this.own = own;
            this.listener = listener;
        }

        @Override
        public boolean hasNext() {
            return own.hasNext();
        }

        @Override
        public Object next() {
            Object item = own.next();
            listener.onItem(item);
            return item;
        }

        @Override
        public void remove() {
            own.remove();
        }
    }

    /** Many lists give such an iterator when they are asked for a plain one. */
    private static final class ObservedListIterator extends ObservedIterator implements ListIterator<Object> {
        private final ListIterator<Object> list;

        @SuppressWarnings("unchecked")
        ObservedListIterator(ListIterator<?> own, SequenceListener listener) {
            super(own, listener);
            this.list = (ListIterator<Object>) own;
        }

        @Override
        public boolean hasPrevious() {
            return list.hasPrevious();
        }

        @Override
        public Object previous() {
            return list.previous();
        }

        @Override
        public int nextIndex() {
            return list.nextIndex();
        }

        @Override
        public int previousIndex() {
            return list.previousIndex();
        }

        @Override
        public void set(Object item) {
            list.set(item);
        }

        @Override
        public void add(Object item) {
            list.add(item);
        }
    }
}
