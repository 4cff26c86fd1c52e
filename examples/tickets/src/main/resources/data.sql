insert into concert (title, price_in_cents, free_seats, cancelled) values
    ('Winter Sonatas', 4500, 200, false),
    ('Summer Brass', 2000, 3, false),
    ('Winter Choir', 1500, 0, false),
    ('Autumn Strings', 3000, 80, true),
    ('Open Rehearsal', 500, 400, false);
