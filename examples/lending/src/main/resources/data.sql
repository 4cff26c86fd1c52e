insert into member (login, full_name, email, tier, blocked, unpaid_fees) values
  ('reader', 'Regular Reader', 'reader@example.com', 'STANDARD', false, 0),
  ('scholar', 'Visiting Scholar', 'scholar@example.com', 'PREMIUM', false, 0),
  ('debtor', 'Late Returner', null, 'STANDARD', false, 12.50),
  ('banned', 'Blocked Borrower', 'banned@example.com', 'STANDARD', true, 0);

insert into book (isbn, title, category, copies, available) values
  ('9780141439518', 'Pride and Prejudice', 'FICTION', 3, 2),
  ('9780142437247', 'Moby-Dick', 'FICTION', 2, 1),
  ('9780451529060', 'On the Origin of Species', 'SCIENCE', 1, 0),
  ('9781888009194', 'Elements', 'SCIENCE', 2, 1),
  ('9780199571123', 'Dictionary of English', 'REFERENCE', 1, 1),
  ('9780141439471', 'Frankenstein', 'FICTION', 4, 4),
  ('9780141441146', 'Jane Eyre', 'FICTION', 1, 1);

insert into loan (book_id, member_id, borrowed_on, due_on, renewals) values
  (1, 1, dateadd(day, -25, current_date), dateadd(day, -4, current_date), 0),
  (2, 3, dateadd(day, -120, current_date), dateadd(day, -99, current_date), 0),
  (3, 2, dateadd(day, -50, current_date), dateadd(day, -8, current_date), 1),
  (4, 2, dateadd(day, -60, current_date), dateadd(day, 10, current_date), 2);
