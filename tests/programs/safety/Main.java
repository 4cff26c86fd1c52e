package safety;

import java.io.StringReader;
import java.lang.ref.WeakReference;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.logging.LogManager;
import javax.net.ssl.SSLContext;

/** Prints what an agent could get wrong. */
public final class Main {
    private Main() {}

    /** It takes effect only if nothing has started java.util.logging before. */
    public static final class OwnLogManager extends LogManager {
        public OwnLogManager() {}
    }

    public static void main(String[] arguments) throws Exception {
        Worker worker = new Worker();
        StringReader reader = new StringReader("abc");
        List<Object> things = Arrays.asList(new Touchy(), Collections.unmodifiableList(new Touchy()));
        worker.weigh(things, reader);
        try {
            worker.weigh(things, null);
        } catch (Touchy.Complaint expected) {
            System.out.println("touches " + Touchy.touches + ", next " + (char) reader.read());
        }
        try {
            Worker.descend(0);
        } catch (StackOverflowError expected) {
            System.out.println("overflowed");
        }
        Lambdas.printAll();
        long sum = 0;
        for (int n = 1; n < 3_000_000; n++) {
            sum += Worker.grade(n) + worker.count(n);
        }
        System.out.println(sum + ", threads " + Thread.activeCount());

        WeakReference<ClassLoader> loader = runPlugin();
        // Long enough for the agent to have connected.
        for (int i = 0; i < 20; i++) {
            System.gc();
            Thread.sleep(50);
        }
        System.out.println("loader collected " + (loader.get() == null));
        System.setProperty("java.util.logging.manager", OwnLogManager.class.getName());
        System.out.println(LogManager.getLogManager().getClass());
        System.out.println("key store read " + readsKeyStoreSetting());
        System.out.println("grpc visible " + (Main.class.getResource("/io/grpc/Status.class") != null));
        System.out.println("java.lang open " + isJavaLangOpen());
    }

    /** The JVM reads this setting only once, as it creates the default context. */
    private static boolean readsKeyStoreSetting() {
        System.setProperty("javax.net.ssl.keyStore", "missing.p12");
        try {
            SSLContext.getDefault();
            return false;
        } catch (NoSuchAlgorithmException missing) {
            return true;
        }
    }

    /** This program also runs on Java 8, which has no modules. */
    private static boolean isJavaLangOpen() throws ReflectiveOperationException {
        if (System.getProperty("java.specification.version").equals("1.8")) {
            return true;
        }
        Method moduleOf = Class.class.getMethod("getModule");
        Method isOpen = moduleOf.getReturnType().getMethod("isOpen", String.class, moduleOf.getReturnType());
        return (Boolean) isOpen.invoke(moduleOf.invoke(Object.class), "java.lang", moduleOf.invoke(Main.class));
    }

    /** In a loader that sees neither the class path nor the agent's jar. */
    private static WeakReference<ClassLoader> runPlugin() throws Exception {
        URL[] home = {Main.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(home, null)) {
            IntUnaryOperator plugin = (IntUnaryOperator)
                    loader.loadClass("safety.Plugin").getConstructor().newInstance();
            try {
                System.out.println(plugin.applyAsInt(-2));
            } catch (IllegalArgumentException expected) {
                System.out.println(plugin.applyAsInt(1));
            }
            return new WeakReference<>(loader);
        }
    }
}
