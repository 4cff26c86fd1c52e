package collaborators;

/** A container fills its field. */
final class Bean {
    private World.Ledger ledger;

    int purge(String account) {
        return ledger.execute("delete", account);
    }
}
