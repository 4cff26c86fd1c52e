package unreached;

import java.util.function.Supplier;

final class Tills {
    static final class Numbers implements Supplier<Integer> {
        @Override
        public Integer get() {
            return 1;
        }
    }

    private Tills() {}

    static String receipt(int items, boolean isStamped) {
        String head = items == 7_411 ? "wholesale" : "retail";
        return isStamped ? head + System.nanoTime() : head;
    }

    static String cashier(boolean isStaffed, Supplier<String> name) {
        return isStaffed ? name.get().trim() : "nobody";
    }
}
