package crashes;

import java.util.Collections;
import java.util.Map;

final class Fees {
    private static final Map<String, Integer> BY_ITEM = Collections.singletonMap("desk", 40);

    private Fees() {}

    static int total(String item, int quantity) {
        return quantity * fee(item);
    }

    static int fee(String item) {
        return BY_ITEM.get(item);
    }
}
