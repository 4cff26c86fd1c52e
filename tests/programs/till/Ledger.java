package till;

public interface Ledger {
    /** To the smallest coin that the shop has. */
    int rounded(int cents);
}
