package privacy;

interface NoteRepository {
    String find(String key);
}
