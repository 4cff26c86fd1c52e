package modern;

import java.util.ArrayList;
import java.util.List;

/** What newer Java lets a program say, and inputs that are hard to write down. */
final class Shapes {
    private Shapes() {}

    sealed interface Shape permits Square, Pair {}

    record Square(int side) implements Shape {}

    record Pair(Shape left, Shape right) implements Shape {}

    enum Unit {
        METRE {
            @Override
            int millimetres() {
                return 1_000;
            }
        };

        abstract int millimetres();
    }

    private static final class Secret {
        @SuppressWarnings("UnusedVariable") // Only reflection can show it.
        final int area;

        Secret(int area) {
            this.area = area;
        }
    }

    interface ScaleClient {
        int factor(int caller);
    }

    /** It has lost the faulty item by the time that it fails. */
    static final class Queue {
        private final List<String> items;

        Queue(List<String> items) {
            this.items = new ArrayList<>(items);
        }

        char takeInitial() {
            return items.remove(0).charAt(0);
        }
    }

    static Shape grown(Shape shape, Unit unit) {
        return shape instanceof Pair pair
                ? new Pair(/* left= */ pair.right(), /* right= */ pair.left())
                : new Square(unit.millimetres());
    }

    static Object hidden(int side) {
        return new Secret(side * side);
    }

    static int filled(boolean[][] grid) {
        int filled = 0;
        for (boolean[] row : grid) {
            for (boolean cell : row) {
                filled += cell ? 1 : 0;
            }
        }
        return filled;
    }

    static int scaled(ScaleClient scale, int caller) {
        return caller * scale.factor(caller);
    }
}
