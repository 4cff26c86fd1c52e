package crashes;

import static crashes.outside.Framework.serve;

import crashes.outside.Framework;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.ToIntFunction;

/** Its argument names the part to run. */
final class Main {
    private Main() {}

    public static void main(String[] arguments) throws ReflectiveOperationException {
        if (arguments[0].equals("missed")) {
            missed();
        } else if (arguments[0].equals("rare")) {
            rare();
        } else if (arguments[0].equals("greetings")) {
            serve(() -> new Greetings(Framework.answeringNull(Greetings.TitleRepository.class)).greet(7));
        } else if (arguments[0].equals("fees")) {
            fees();
        } else {
            try {
                System.out.println(Handled.forMain("ab"));
            } catch (NumberFormatException e) {
                System.out.println("usage");
            }
            handled();
        }
    }

    private static void missed() throws ReflectiveOperationException {
        serve(() -> Missed.wrapped("ab"));
        serve(() -> Missed.wrappedInOwnType("ab"));
        serve(() -> Missed.swallowedBelow("ab"));
        serve(() -> Missed.sometimesSwallowed("ab", false));
        serve(() -> Missed.logged("ab"));
        serve(() -> Missed.vaguelyDocumented("ab"));
        serve(() -> Missed.unreachable("ab"));
        serve(() -> Missed.trusting("ab"));
        serve(() -> Missed.consuming(new ArrayDeque<>(Arrays.asList("ab"))));
        serve(() -> Missed.inThread("ab"));
        serve(() -> System.out.println(Missed.later("ab").get()));
        serve(() -> Missed.passingOn(Framework::down));
        serve(() -> Missed.huge("ab"));
        serve(() -> System.out.println(Missed.Settings.WIDTH));
        Framework.callPrivate(Missed.class, "byFramework", "ab");
    }

    @SuppressWarnings("UnnecessaryLambda")
    private static void handled() {
        ToIntFunction<String> stored = text -> {
            try {
                return Handled.forLambda(text);
            } catch (NumberFormatException e) {
                return 0;
            }
        };
        System.out.println(stored.applyAsInt("ab") + Handled.orZero("ab") + Handled.orDefault("ab"));
        System.out.println(Handled.isNumber("ab"));
        serve(() -> Handled.forRequest("ab"), e -> Handled.badNumber((NumberFormatException) e));
        serve(() -> Handled.forOtherRequest("ab"), e -> Handled.badNumber());
        serve(() -> Handled.refusedElsewhere("ab"));
        serve(() -> Handled.translated("ab"));
        serve(() -> Handled.checked(-1));
    }

    private static void rare() {
        AtomicInteger calls = new AtomicInteger();
        Probes probes = new Probes(probe -> calls.incrementAndGet() == 654_321 ? "12 ms" : "12");
        for (int i = 0; i < 700_000; i++) {
            serve(() -> probes.millis(7));
        }
    }

    /** It crashes 30,000 times, on six inputs. That is often enough for HotSpot to throw one shared exception. */
    private static void fees() {
        serve(() -> Fees.total("desk", 2));
        for (int i = 0; i < 30_000; i++) {
            String item = Arrays.asList("lamp", "LAMP", "lamp 2").get(i % 3);
            int quantity = i % 2;
            serve(() -> Fees.total(item, quantity), e -> {});
        }
    }
}
