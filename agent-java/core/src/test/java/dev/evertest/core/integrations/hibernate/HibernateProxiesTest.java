package dev.evertest.core.integrations.hibernate;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.evertest.core.snapshot.CollaboratorPredicate;
import dev.evertest.core.snapshot.Decoded;
import dev.evertest.core.snapshot.FieldReader;
import dev.evertest.core.snapshot.Snapshot;
import dev.evertest.protocol.Limits;
import dev.evertest.protocol.Node;
import java.util.List;
import java.util.stream.Collectors;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.proxy.HibernateProxy;
import org.junit.jupiter.api.Test;

/** Takes snapshots of classes that have the fields of Hibernate's. The Spring example tests the real ones. */
class HibernateProxiesTest {
    private final Snapshot snapshot =
            new Snapshot(new FieldReader(type -> {}), CollaboratorPredicate.NONE, new Limits(4, 10, 4_000, 0));

    static class Order {
        final int total = 12;
    }

    static final class Interceptor {
        final Object id = 7L;
        Object target;
    }

    static final class Order$HibernateProxy$1 extends Order implements HibernateProxy {
        final Interceptor $$_hibernate_interceptor = new Interceptor();
    }

    static final class Bag implements PersistentCollection {
        final List<String> bag = List.of("pen");
        boolean initialized;
    }

    @Test
    void aProxyThatIsNotLoadedIsItsEntityWithOnlyAnId() {
        Node node = Decoded.of(snapshot.take(new Order$HibernateProxy$1()))
                .heap
                .nodes
                .get(0);
        assertEquals(Order.class.getName(), node.type);
        assertEquals(List.of("id"), fieldNames(node));
        assertEquals(7L, node.fields.get(0).value.long_value);
    }

    @Test
    void aProxyThatTheCallLoadsBecomesItsEntity() {
        Order$HibernateProxy$1 proxy = new Order$HibernateProxy$1();
        snapshot.take(proxy);
        proxy.$$_hibernate_interceptor.target = new Order();
        assertEquals(
                List.of("total"),
                fieldNames(Decoded.of(snapshot.state()).heap.nodes.get(0)));
    }

    @Test
    void aLazyCollectionIsOpaqueUntilItIsLoaded() {
        Bag bag = new Bag();
        assertEquals(Node.Kind.OPAQUE, Decoded.of(snapshot.take(bag)).heap.nodes.get(0).kind);
        bag.initialized = true;
        assertEquals("pen", Decoded.of(snapshot.state()).heap.nodes.get(0).items.get(0).text.utf8);
    }

    private static List<String> fieldNames(Node node) {
        return node.fields.stream().map(field -> field.name).collect(Collectors.toList());
    }
}
