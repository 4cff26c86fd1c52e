use super::*;

#[test]
fn refactorings_are_followed_by_a_patch_that_keeps_the_files_layout() {
    let sandbox = till();
    sandbox.edit(SUITE, "// Two of them.", "// Not committed.");
    let tax = "    public static int tax(int amount) {\n        return amount * 20 / 100;\n    }\n";
    replace_all(
        &sandbox,
        &[
            ("rounded(", "inCoins("),
            ("int total()", "long sum()"),
            ("String title, boolean loud", "String title"),
            ("change(int paid, int due)", "change(int due, int paid)"),
            ("change(9, 4)", "change(4, 9)"),
            (tax, ""),
            ("Till.tax(50)", "Taxes.tax(50)"),
            ("greet(String name)", "greet(String name) throws java.io.IOException"),
            ("String[] arguments)", "String[] arguments) throws Exception"),
            ("isLarge(int amount)", "isLarge(int amount, int limit)"),
            ("amount > 100", "amount > limit"),
            ("isLarge(7)", "isLarge(7, arguments.length)"),
            (
                "    @Deprecated\n    public static int tip(int amount) {\n        return share(amount, 10);\n    }\n",
                "",
            ),
            ("MOST_ITEMS", "ITEM_LIMIT"),
            ("Coupon(10)", "till.offers.Voucher(10)"),
            ("Coupon", "Voucher"),
            ("String code()", "java.util.Optional<String> code()"),
            ("percent == 0 ? null : \"OFF\" + percent", "java.util.Optional.of(\"OFF\" + percent)"),
        ],
    );
    sandbox.write("src/till/Taxes.java", &format!("package till;\npublic class Taxes {{\n{tax}}}\n"));
    let voucher = sandbox.read("src/till/Coupon.java").replace("package till", "package till.offers");
    sandbox.write("src/till/offers/Voucher.java", &voucher);
    std::fs::remove_file(sandbox.path("src/till/Coupon.java")).unwrap();

    let before = (sandbox.files("src"), sandbox.files("test"), sandbox.files(".git"));
    let printed = sandbox.run(&["evolve", "--from", "HEAD"]);
    assert!(before == (sandbox.files("src"), sandbox.files("test"), sandbox.files(".git")));
    insta::assert_snapshot!(printed.replace("\r\n", "\n"));

    sandbox.write("evolve.patch", &printed);
    git(&sandbox, &["apply", "evolve.patch"]);
    suite_passes(&sandbox);
    assert!(!sandbox.read(SUITE).replace("\r\n", "").contains('\n'));
    assert_eq!(evolve(&sandbox, &[])["patch"], "");
}

#[test]
fn tests_move_with_their_package_and_writing_can_be_undone() {
    let sandbox = till();
    let before = sandbox.files("test");
    replace_all(&sandbox, &[("package till", "package shop.till")]);
    std::fs::create_dir(sandbox.path("src/shop")).unwrap();
    std::fs::rename(sandbox.path("src/till"), sandbox.path("src/shop/till")).unwrap();
    let report = evolve(&sandbox, &["--write"]);
    assert!(results(&report).values().all(|it| it == "broken repaired"), "{report:#}");
    assert_eq!(Vec::from_iter(sandbox.files("test").into_keys()), ["shop/till/TillTest.java"]);
    suite_passes(&sandbox);

    let kept = sandbox.files(".evertest/evolve").into_keys().next().unwrap();
    git(&sandbox, &["apply", "-R", &format!(".evertest/evolve/{kept}")]);
    assert_eq!(sandbox.files("test"), before);
}

#[test]
fn only_accept_rewrites_an_expected_value() {
    let sandbox = till();
    replace_all(
        &sandbox,
        &[
            ("Hello, ", "Hi, \\\""),
            ("IllegalArgumentException", "IllegalStateException"),
            ("amount > 100", "amount > 200"),
            ("total()", "sum()"),
            ("int sum = 0", "int sum = 1"),
            // Production still passes them in the old order.
            ("change(int paid, int due)", "change(int due, int paid)"),
        ],
    );
    let report = evolve(&sandbox, &["--write"]);
    let sums = test(&report, "sums");
    assert_eq!([&sums["action"], &sums["expected"], &sums["actual"]], ["left", "10", "11"]);
    for name in ["greets", "needsAName", "knowsLargeAmounts", "givesChange"] {
        assert_eq!(results(&report)[name], "outdated left");
    }
    assert_eq!(git(&sandbox, &["diff", "--numstat", "test"]), format!("1\t1\t{SUITE}\n"));

    git(&sandbox, &["checkout", "test"]);
    let report = evolve(&sandbox, &["--accept", "TillTest#greets"]);
    assert_eq!([&results(&report)["greets"], &results(&report)["sums"]], ["outdated accepted", "broken left"]);
    evolve(&sandbox, &["--write", "--accept"]);
    suite_passes(&sandbox);
    for part in ["(\"Hi, \\\"Bo\"", "(IllegalStateException.class", "assertFalse(Till", "(11, total)", "(-3, Till"] {
        assert_contains(&sandbox.read(SUITE), part);
    }
}
