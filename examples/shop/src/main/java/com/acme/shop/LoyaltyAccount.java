package com.acme.shop;

/** A customer's points, and the tier that they earn. */
public final class LoyaltyAccount {
    private int points;
    private Tier tier = Tier.BASIC;

    public LoyaltyAccount(int points) {
        this.points = points;
    }

    /** Credits a point for each whole euro. */
    public void addPurchase(int cents) {
        points += cents / 100;
        if (points >= 1_000) {
            tier = Tier.GOLD;
        } else if (points >= 300) {
            tier = Tier.SILVER;
        }
    }

    public int getPoints() {
        return points;
    }

    public Tier getTier() {
        return tier;
    }
}
