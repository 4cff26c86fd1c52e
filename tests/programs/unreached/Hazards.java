package unreached;

import java.io.File;
import java.math.BigInteger;

/** What invented inputs make ordinary code do. */
final class Hazards {
    private Hazards() {}

    static int act(int how) {
        if (how == 1) {
            System.exit(1);
        }
        return how == 2 ? new StringBuilder(1_500_000_000).length() : 0;
    }

    static boolean save(int copies) {
        return copies > 0 && new File("OUTSIDE").mkdir();
    }

    static int spin(int from) {
        int at = from;
        while (at != 0) {
            at |= 1;
        }
        return at;
    }

    static int nap(boolean deep) throws InterruptedException {
        Thread.sleep(deep ? 1_000_000 : 0);
        return 1;
    }

    static int grind(boolean hard) {
        return hard ? BigInteger.TEN.pow(90_000_000).bitLength() : 0;
    }
}
