package safety;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedList;
import java.util.List;
import java.util.ListIterator;
import java.util.NoSuchElementException;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;

/** Prints what could show that a captured call's lambdas, streams and futures are followed. */
final class Lambdas {
    private final JobService jobs;

    Lambdas(JobService jobs) {
        this.jobs = jobs;
    }

    static final class JobService {
        private final List<Runnable> listeners = new ArrayList<>();
        private final Stream<String> pending = Stream.of("one", "two");
        private int taken;

        <T> T run(Callable<T> job) throws Exception {
            Class<?> type = job.getClass();
            String host = type.getName().substring(0, type.getName().indexOf("$$"));
            System.out.println(host + " " + type.isSynthetic() + " " + Arrays.toString(type.getInterfaces()));
            return job.call();
        }

        boolean toggle(Runnable listener) {
            return listeners.remove(listener) || !listeners.add(listener);
        }

        Stream<Integer> numbers() {
            return Stream.generate(() -> ++taken).onClose(() -> System.out.println("closed after " + taken));
        }

        Iterable<String> rows() {
            return Cursor::new;
        }

        CompletableFuture<String> refused() {
            CompletableFuture<String> future = new CompletableFuture<>();
            future.completeExceptionally(new Touchy.Complaint());
            return future;
        }

        Stream<String> pending() {
            return pending;
        }

        @SuppressWarnings("JdkObsolete") // Its plain iterator is a working `ListIterator`.
        Iterator<String> names() {
            return new LinkedList<>(Arrays.asList("first")).iterator();
        }
    }

    static final class Cursor implements Iterator<String> {
        @Override
        public boolean hasNext() {
            return false;
        }

        @Override
        public String next() {
            throw new NoSuchElementException();
        }
    }

    static void printAll() throws Exception {
        Lambdas lambdas = new Lambdas(new JobService());
        lambdas.fail();
        System.out.println(lambdas.kinds());
        System.out.println("removed " + lambdas.toggle() + " " + lambdas.toggle());
        System.out.println(lambdas.third() + " " + lambdas.firstNameAgain() + " " + lambdas.countPending());
        System.out.println(
                "dependents " + lambdas.later(new CompletableFuture<>()).getNumberOfDependents());
    }

    void fail() throws Exception {
        try {
            jobs.run(() -> {
                throw new IOException("checked");
            });
        } catch (IOException expected) {
            // Java 11 has no way to hide a frame.
            boolean hidesFrames =
                    !System.getProperty("java.specification.version").equals("11");
            System.out.println(hidesFrames ? Arrays.toString(expected.getStackTrace()) : expected.getMessage());
        }
    }

    boolean toggle() {
        return jobs.toggle(() -> System.out.println("heard"));
    }

    int third() {
        try (Stream<Integer> numbers = jobs.numbers()) {
            return numbers.skip(2).findFirst().orElseThrow(IllegalStateException::new);
        }
    }

    String kinds() {
        return (jobs.rows().iterator() instanceof Cursor) + " " + jobs.refused().isDone() + " " + Touchy.touches;
    }

    long countPending() {
        return jobs.pending().isParallel() ? 0 : jobs.pending().count();
    }

    String firstNameAgain() {
        Iterator<String> names = jobs.names();
        return names.next() + ((ListIterator<String>) names).previous();
    }

    CompletableFuture<Integer> later(CompletableFuture<Integer> number) {
        return number.thenApply(value -> value + 1);
    }
}
