package dev.evertest.core.snapshot;

/** Decides which objects are collaborators. The agent goes by their classes, and a replay by whether they are mocks. */
public interface CollaboratorPredicate {
    CollaboratorPredicate NONE = (object, declaredType, holder) -> null;

    /**
     * Returns the type to mock, or null if the object is not a collaborator.
     *
     * @param declaredType the declared type of the field, parameter or result that holds the object
     * @param holder the class of the object whose field holds it, or null
     */
    String typeOf(Object object, String declaredType, Class<?> holder);

    /** Whether an object that a collaborator hands to a callback is the collaborator's own, as a row or a session is. */
    default boolean isContext(Object object, String declaredType) {
        return false;
    }
}
