package quality;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Set;
import java.util.stream.Collectors;
import org.pitest.bytecode.analysis.ClassTree;
import org.pitest.mutationtest.build.InterceptorParameters;
import org.pitest.mutationtest.build.InterceptorType;
import org.pitest.mutationtest.build.MutationInterceptor;
import org.pitest.mutationtest.build.MutationInterceptorFactory;
import org.pitest.mutationtest.engine.Mutater;
import org.pitest.mutationtest.engine.MutationDetails;
import org.pitest.plugin.Feature;

/** Keeps PIT to the lines in {@code lines.txt}, each written as {@code com/acme/Pricing.java:41}. */
public final class ChosenLines implements MutationInterceptorFactory, MutationInterceptor {
    private Set<String> lines = Set.of();

    @Override
    public MutationInterceptor createInterceptor(InterceptorParameters parameters) {
        try {
            lines = Set.copyOf(Files.readAllLines(Path.of("lines.txt")));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return this;
    }

    @Override
    public Collection<MutationDetails> intercept(Collection<MutationDetails> mutations, Mutater mutater) {
        return mutations.stream()
                .filter(mutation -> lines.contains(placeOf(mutation)))
                .collect(Collectors.toList());
    }

    @Override
    public Feature provides() {
        return Feature.named("CHOSEN_LINES").withOnByDefault(true);
    }

    @Override
    public String description() {
        return "Mutates only the lines in lines.txt";
    }

    @Override
    public InterceptorType type() {
        return InterceptorType.FILTER;
    }

    @Override
    public void begin(ClassTree type) {}

    @Override
    public void end() {}

    private static String placeOf(MutationDetails mutation) {
        return mutation.getClassName().getPackage().asInternalName() + "/" + mutation.getFilename() + ":"
                + mutation.getLineNumber();
    }
}
