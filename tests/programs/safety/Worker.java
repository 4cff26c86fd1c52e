package safety;

import java.io.Reader;
import java.util.List;

final class Worker {
    private final Object lock = new Object();
    private long total;

    int weigh(List<Object> things, Reader reader) {
        if (reader == null) {
            throw new Touchy.Complaint();
        }
        return things.size();
    }

    long count(int n) {
        synchronized (lock) {
            total += n % 3 == 0 || n % 5 == 0 ? 1 : 2;
            return total;
        }
    }

    static int grade(int n) {
        return bonus(n) + 1;
    }

    private static int bonus(int n) {
        return n == 2_999_999 ? 5 : 0;
    }

    static int descend(int level) {
        return level < 0 ? 0 : descend(level + 1) + 1;
    }
}
