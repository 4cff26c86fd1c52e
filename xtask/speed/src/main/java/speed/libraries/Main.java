package speed.libraries;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;

/** Takes a workload, a number of threads and of seconds, and prints how many runs ended in each second. */
public final class Main {
    private static final Map<String, Supplier<Workload>> WORKLOADS =
            Map.of("jsoup", Html::new, "gson", Json::new, "commons", Tables::new);

    private static final LongAdder RUNS = new LongAdder();
    private static final LongAdder RESULTS = new LongAdder();

    private Main() {}

    public static void main(String[] arguments) throws InterruptedException, IOException {
        Workload workload = WORKLOADS.get(arguments[0]).get();
        for (int i = 0; i < Integer.parseInt(arguments[1]); i++) {
            Thread thread = new Thread(() -> repeat(workload));
            thread.setDaemon(true);
            thread.start();
        }
        for (int second = 0; second < Integer.parseInt(arguments[2]); second++) {
            long start = System.nanoTime();
            Thread.sleep(1_000);
            System.out.println(RUNS.sumThenReset() * 1e9 / (double) (System.nanoTime() - start));
        }
        workload.surprise();
    }

    private static void repeat(Workload workload) {
        try {
            while (true) {
                RESULTS.add(workload.run());
                RUNS.increment();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
