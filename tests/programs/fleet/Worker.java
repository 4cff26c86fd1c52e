package fleet;

import java.util.concurrent.locks.LockSupport;

/** Keeps {@link Hot} hot, from a loop that never ends. */
final class Worker {
    private static volatile int line;

    private Worker() {}

    static void start() {
        Thread thread = new Thread(Worker::work);
        thread.setDaemon(true);
        thread.start();
    }

    static boolean knowsItsLine() {
        line = 0;
        while (line == 0) {
            LockSupport.parkNanos(1);
        }
        return line > 0;
    }

    static int next(int grams) {
        return grams % 100 + 1;
    }

    private static void work() {
        for (int grams = 1; Hot.fee(grams) > 0; grams = next(grams)) {
            if (line == 0) {
                line = new Throwable().getStackTrace()[0].getLineNumber();
            }
        }
    }
}
