package dev.evertest.core.integrations;

import dev.evertest.protocol.Node;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

/** Lists the elements of a collection or the entries of a map. */
public interface CollectionReader extends ObjectReader {
    /** Reads at most {@code limit} elements or entries. Returns null if the collection cannot be read safely. */
    Content read(Object collection, int limit) throws ReflectiveOperationException;

    /** What one collection holds. */
    final class Content {
        /** The class that a test would create, or just the interface if the collection is unmodifiable. */
        public String type;

        public Node.Kind kind;

        /** For a map, keys and values alternate. */
        public final List<Object> items = new ArrayList<>();

        /** The element type or comparator that the collection was created with, under its name, or null. */
        public Map.Entry<String, Object> setting;

        /** Whether the collection has more items than the limit allowed. */
        public boolean cut;

        /** Iterates over a collection or a map, which the reader must know to be safe. */
        public void addItems(Object collection, int limit) {
            boolean isMap = collection instanceof Map;
            Iterator<?> iterator =
                    isMap ? ((Map<?, ?>) collection).entrySet().iterator() : ((Collection<?>) collection).iterator();
            for (int count = 0; count < limit && iterator.hasNext(); count++) {
                Object element = iterator.next();
                if (isMap) {
                    items.add(((Map.Entry<?, ?>) element).getKey());
                    items.add(((Map.Entry<?, ?>) element).getValue());
                } else {
                    items.add(element);
                }
            }
            cut = iterator.hasNext();
        }

        public boolean isUnmodifiable() {
            return type.equals("java.util.List") || type.equals("java.util.Set") || type.equals("java.util.Map");
        }
    }
}
