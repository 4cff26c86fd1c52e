package dev.evertest.verifier.describe;

import dev.evertest.core.instrument.ControlFlow;
import dev.evertest.core.instrument.Fingerprint;
import dev.evertest.core.instrument.KotlinIdioms;
import dev.evertest.core.instrument.MethodRole;
import dev.evertest.core.instrument.OriginalInstructions;
import dev.evertest.core.instrument.ParameterNames;
import dev.evertest.protocol.ClassInfo;
import dev.evertest.protocol.FieldInfo;
import dev.evertest.protocol.MethodId;
import dev.evertest.protocol.MethodInfo;
import dev.evertest.protocol.ParameterInfo;
import dev.evertest.verifier.sandbox.ProjectClassLoader;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.Parameter;
import java.lang.reflect.Type;
import java.lang.reflect.TypeVariable;
import java.net.URL;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.tree.AnnotationNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;

/** Describes a class's members for the analyzer, from reflection and its bytecode, without initialising it. */
public final class ClassDescriber {
    private ClassDescriber() {}

    /** Returns null if the class is missing, or if a class that its members mention is. */
    public static ClassInfo describe(String name, ProjectClassLoader loader) throws IOException {
        try {
            return describeClass(loader.type(name), readBytecode(loader.classFile(name)));
        } catch (ClassNotFoundException | LinkageError | TypeNotPresentException missing) {
            return null;
        }
    }

    /** Returns an empty node for a class of the JDK, which is described by reflection alone. */
    private static ClassNode readBytecode(URL classFile) throws IOException {
        ClassNode code = new ClassNode();
        if (classFile != null) {
            try (InputStream in = classFile.openStream()) {
                new ClassReader(in).accept(code, ClassReader.EXPAND_FRAMES);
            }
        }
        return code;
    }

    private static ClassInfo describeClass(Class<?> type, ClassNode code) {
        ClassInfo.Builder info = new ClassInfo.Builder()
                .name(type.getTypeName())
                .canonical_name(type.getCanonicalName() == null ? "" : type.getCanonicalName())
                .modifiers(type.getModifiers())
                .enclosing(
                        type.getEnclosingClass() == null
                                ? ""
                                : type.getEnclosingClass().getName())
                .source_file(code.sourceFile == null ? "" : code.sourceFile);
        info.annotations = namesOf(code.visibleAnnotations, code.invisibleAnnotations);
        addSupertypes(type, info.supertypes);
        if (type.getGenericSuperclass() != null) {
            info.parents.add(JavaTypes.of(type.getGenericSuperclass()));
        }
        for (Type parent : type.getGenericInterfaces()) {
            info.parents.add(JavaTypes.of(parent));
        }
        info.is_record = info.supertypes.contains("java.lang.Record");
        for (Class<?> nested : type.getDeclaredClasses()) {
            info.nested.add(nested.getName());
        }
        info.nested.sort(null);
        for (TypeVariable<?> variable : type.getTypeParameters()) {
            info.type_variables.add(variable.getName());
        }
        for (Field field : type.getDeclaredFields()) {
            List<String> annotations = code.fields.stream()
                    .filter(node -> node.name.equals(field.getName()))
                    .flatMap(node -> namesOf(node.visibleAnnotations, node.invisibleAnnotations).stream())
                    .collect(Collectors.toList());
            info.fields.add(new FieldInfo(
                    field.getName(), JavaTypes.of(field.getGenericType()), field.getModifiers(), annotations));
        }
        for (Constructor<?> constructor : type.getDeclaredConstructors()) {
            MethodId id = new MethodId(
                    type.getName(), "<init>", org.objectweb.asm.Type.getConstructorDescriptor(constructor));
            info.methods.add(describeMethod(constructor, id, type, code));
        }
        for (Method method : type.getDeclaredMethods()) {
            MethodId id =
                    new MethodId(type.getName(), method.getName(), org.objectweb.asm.Type.getMethodDescriptor(method));
            info.methods.add(describeMethod(method, id, method.getGenericReturnType(), code));
        }
        MethodNode initializer = MethodScanner.find(code, "<clinit>", "()V");
        if (initializer != null) {
            // Reflection does not list the static initialiser and no test can call it, but a crash may be in it.
            MethodInfo.Builder method = new MethodInfo.Builder()
                    .id(new MethodId(type.getName(), initializer.name, initializer.desc))
                    .modifiers(Modifier.PRIVATE | Modifier.STATIC)
                    .returns(JavaTypes.of(void.class));
            describeFlow(code, new OriginalInstructions(initializer), method);
            info.methods.add(method.build());
        }
        // Reflection lists the methods in an order that differs from run to run.
        info.methods.sort(Comparator.comparing(method -> method.id.name + method.id.descriptor));
        return info.build();
    }

    /** Adds the superclasses, nearest first, and then every interface. */
    private static void addSupertypes(Class<?> type, List<String> names) {
        List<Class<?>> all = new ArrayList<>();
        for (Class<?> at = type; at != null; at = at.getSuperclass()) {
            all.add(at);
        }
        for (int i = 0; i < all.size(); i++) {
            for (Class<?> implemented : all.get(i).getInterfaces()) {
                if (!all.contains(implemented)) {
                    all.add(implemented);
                }
            }
        }
        all.subList(1, all.size()).forEach(supertype -> names.add(supertype.getName()));
    }

    private static MethodInfo describeMethod(Executable member, MethodId id, Type returns, ClassNode code) {
        MethodInfo.Builder info = new MethodInfo.Builder()
                .id(id)
                .modifiers(member.getModifiers())
                .is_deprecated(member.isAnnotationPresent(Deprecated.class))
                .returns(JavaTypes.of(returns));
        for (Class<?> thrown : member.getExceptionTypes()) {
            info.throws_types.add(thrown.getName());
        }
        MethodNode method = MethodScanner.find(code, id.name, id.descriptor);
        List<String> names = method == null ? null : ParameterNames.of(method);
        for (Parameter parameter : member.getParameters()) {
            String name = names == null ? "" : names.get(info.parameters.size());
            info.parameters.add(new ParameterInfo(name, JavaTypes.of(parameter.getParameterizedType())));
        }
        if (method != null && method.instructions.size() > 0) {
            OriginalInstructions instructions = new OriginalInstructions(method);
            describeFlow(code, instructions, info);
            info.annotations = namesOf(method.visibleAnnotations, method.invisibleAnnotations);
            MethodRole role = MethodRole.of(code, method, instructions);
            info.is_focal = role == MethodRole.FOCAL;
            info.has_probes = role == MethodRole.FOCAL || role == MethodRole.HELPER;
            info.only_checks = PreconditionDetector.onlyChecks(code, method);
            MethodScanner.scan(code, instructions, info);
        }
        if (method != null && isOnlyForKotlin(code, method)) {
            info.is_only_for_kotlin = true;
            info.modifiers = (info.modifiers & ~(Modifier.PUBLIC | Modifier.PROTECTED)) | Modifier.PRIVATE;
        }
        return info.build();
    }

    private static boolean isOnlyForKotlin(ClassNode type, MethodNode method) {
        return KotlinIdioms.isMangled(type, method)
                || (KotlinIdioms.isGenerated(type, method) && method.name.startsWith("component"));
    }

    /** Adds the fingerprint and the lines of the branches and throw sites, numbered as the agent numbers them. */
    private static void describeFlow(ClassNode type, OriginalInstructions code, MethodInfo.Builder info) {
        ControlFlow flow = new ControlFlow(code);
        info.fingerprint(Fingerprint.of(code));
        flow.branchLines.forEach(line -> info.branch_lines.add(InlinedLines.inSource(type, line)));
        flow.sites.forEach(site -> info.site_lines.add(InlinedLines.inSource(type, site.line)));
        info.branch_comparisons.add("");
        flow.branches.forEach(branch -> info.branch_comparisons.add(Comparisons.of(branch)));
    }

    /** ASM gives null for a list that is empty. */
    private static List<String> namesOf(List<AnnotationNode> visible, List<AnnotationNode> invisible) {
        return Stream.of(visible, invisible)
                .filter(Objects::nonNull)
                .flatMap(List::stream)
                .map(annotation ->
                        org.objectweb.asm.Type.getType(annotation.desc).getClassName())
                .collect(Collectors.toList());
    }
}
