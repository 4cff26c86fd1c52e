package dev.evertest.verifier;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.evertest.bootstrap.Guard;
import dev.evertest.bootstrap.Probe;
import dev.evertest.core.snapshot.FieldReader;
import dev.evertest.protocol.ClassInfo;
import dev.evertest.protocol.Compile;
import dev.evertest.protocol.Expression;
import dev.evertest.protocol.Expression.Kind;
import dev.evertest.protocol.Load;
import dev.evertest.protocol.MethodInfo;
import dev.evertest.protocol.Program;
import dev.evertest.protocol.Replay;
import dev.evertest.verifier.compile.TestCompiler;
import dev.evertest.verifier.describe.ClassDescriber;
import dev.evertest.verifier.replay.CallObserver;
import dev.evertest.verifier.replay.Replayer;
import dev.evertest.verifier.sandbox.ClassHooks;
import dev.evertest.verifier.sandbox.ProjectClassLoader;
import dev.evertest.verifier.sandbox.TestLibraryClassLoader;
import dev.evertest.verifier.search.BranchDistance;
import dev.evertest.verifier.search.BranchDistanceHooks;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A small project for one test: Java source, compiled by javac and loaded as the verifier loads a real project. */
public final class Fixture {
    public static final FieldReader FIELDS = new FieldReader(type -> {});

    /** The probes have one listener for the whole JVM, so all tests share it. */
    public static final CallObserver OBSERVER = new CallObserver();

    private static final TestCompiler COMPILER = new TestCompiler();

    /** The build moves the bootstrap classes into {@code java.lang} only after the tests, so this loader shows them. */
    private static final ClassLoader JDK_AND_BOOTSTRAP = new ClassLoader(ClassLoader.getPlatformClassLoader()) {
        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
            if (!name.startsWith(Guard.class.getPackageName())) {
                throw new ClassNotFoundException(name);
            }
            return Fixture.class.getClassLoader().loadClass(name);
        }
    };

    static {
        Probe.listen(OBSERVER);
    }

    private final Load load;

    private Fixture(Path classes) {
        load = new Load(List.of(classes.toString()), List.of("shop"), List.of(), false, List.of(classes.toString()));
    }

    /** Compiles classes into the watched package {@code shop}. They may use {@code java.util}, and keep their lines. */
    public static Fixture compile(Path folder, String source) throws IOException {
        Path file = Files.writeString(folder.resolve("Shop.java"), "package shop; import java.util.*; " + source);
        assertEquals(List.of(), COMPILER.compile(new Compile(List.of(file.toString()), folder.toString(), List.of())));
        return new Fixture(folder);
    }

    public ProjectClassLoader plainLoader() throws IOException {
        return loader(ClassHooks.plain());
    }

    public ProjectClassLoader probedLoader() throws IOException {
        return loader(ClassHooks.withProbes(OBSERVER.methods()));
    }

    public ProjectClassLoader searchLoader() throws IOException {
        return loader(ClassHooks.plain().plus(BranchDistanceHooks::addTo, BranchDistance.class));
    }

    public ClassInfo describe(String simpleName) throws IOException {
        return ClassDescriber.describe("shop." + simpleName, plainLoader());
    }

    /** Describes a method that has no overloads, given as {@code Cart#add}. */
    public MethodInfo method(String classAndName) throws IOException {
        String[] parts = classAndName.split("#", 2);
        return describe(parts[0]).methods.stream()
                .filter(method -> method.id.name.equals(parts[1]))
                .findFirst()
                .orElseThrow();
    }

    /** Returns the expression that calls a method. See {@link Programs#expressions} for the operands. */
    public Expression call(String classAndName, Object... operands) throws IOException {
        return Programs.expression(Kind.INVOKE, method(classAndName).id, operands);
    }

    public static Replay replay(ProjectClassLoader loader, Program.Builder program)
            throws ReflectiveOperationException {
        return new Replayer(program.build(), loader, OBSERVER, FIELDS).replay();
    }

    private ProjectClassLoader loader(ClassHooks hooks) throws IOException {
        return new ProjectClassLoader(load, hooks, new TestLibraryClassLoader(load, JDK_AND_BOOTSTRAP), FIELDS);
    }
}
