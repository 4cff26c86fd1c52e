package testsupport;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** Collects what an iterator gives, so that a test can compare it. */
public final class Elements {
    private static final int MOST = 10000;

    private Elements() {}

    public static <T> List<T> of(Iterator<T> iterator) {
        List<T> elements = new ArrayList<>();
        while (iterator.hasNext()) {
            if (elements.size() == MOST) {
                throw new AssertionError("The iterator has more than " + MOST + " elements");
            }
            elements.add(iterator.next());
        }
        return elements;
    }
}
