package safety;

import java.util.function.IntUnaryOperator;

public final class Plugin implements IntUnaryOperator {
    @Override
    public int applyAsInt(int n) {
        if (n < 0) {
            throw new IllegalArgumentException();
        }
        return n + 1;
    }
}
