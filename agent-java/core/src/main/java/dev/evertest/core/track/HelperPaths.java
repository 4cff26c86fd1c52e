package dev.evertest.core.track;

import dev.evertest.core.instrument.WatchedMethod;
import dev.evertest.protocol.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;

/** Collects the branches that each of some methods has taken, in all its calls together. */
public final class HelperPaths {
    private static final Comparator<Path> BY_METHOD =
            Comparator.comparing(path -> path.method.class_name + "#" + path.method.name + path.method.descriptor);

    /** Nothing is ever added to this instance. */
    static final HelperPaths NONE = new HelperPaths();

    /** The methods are ordered by slot, so that equal contents give equal lists. */
    private final List<WatchedMethod> methods = new ArrayList<>(0);

    private final List<long[]> branches = new ArrayList<>(0);

    public void add(WatchedMethod method, long[] taken) {
        int at = 0;
        while (at < methods.size() && methods.get(at).slot < method.slot) {
            at++;
        }
        if (at == methods.size() || methods.get(at) != method) {
            methods.add(at, method);
            branches.add(at, new long[taken.length]);
        }
        for (int i = 0; i < taken.length; i++) {
            branches.get(at)[i] |= taken[i];
        }
    }

    public void addAll(HelperPaths other) {
        for (int i = 0; i < other.methods.size(); i++) {
            add(other.methods.get(i), other.branches.get(i));
        }
    }

    /** Returns these paths with more branches. It changes nothing, so any thread may call it on paths that are not added to. */
    HelperPaths with(WatchedMethod method, long[] taken) {
        int at = methods.indexOf(method);
        boolean isKnown = at >= 0;
        for (int i = 0; i < taken.length && isKnown; i++) {
            isKnown = (taken[i] & ~branches.get(at)[i]) == 0;
        }
        if (isKnown) {
            return this;
        }
        HelperPaths more = copy();
        more.add(method, taken);
        return more;
    }

    HelperPaths with(HelperPaths other) {
        HelperPaths more = this;
        for (int i = 0; i < other.methods.size(); i++) {
            more = more.with(other.methods.get(i), other.branches.get(i));
        }
        return more;
    }

    HelperPaths copy() {
        HelperPaths copy = new HelperPaths();
        copy.addAll(this);
        return copy;
    }

    int count() {
        return methods.size();
    }

    /** Returns a sum, because the order of the slots differs between JVMs. */
    long stableHash() {
        long sum = 0;
        for (int i = 0; i < methods.size(); i++) {
            sum += methods.get(i).hashOf(branches.get(i));
        }
        return sum;
    }

    /** Returns the paths in an order that is the same in every JVM. */
    public List<Path> paths() {
        List<Path> paths = new ArrayList<>();
        for (int i = 0; i < methods.size(); i++) {
            paths.add(methods.get(i).path(branches.get(i)));
        }
        paths.sort(BY_METHOD);
        return paths;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof HelperPaths
                && methods.equals(((HelperPaths) other).methods)
                && Arrays.deepEquals(branches.toArray(), ((HelperPaths) other).branches.toArray());
    }

    @Override
    public int hashCode() {
        return Arrays.deepHashCode(branches.toArray());
    }
}
