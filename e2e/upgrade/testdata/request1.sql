-- A schedule that has the agent act, in addition to format1.sql.
INSERT INTO schedules VALUES (2, 'main', 'members', FALSE, 'Tom', 3, 3, 0, TRUE, 0, '0 9 * * *', 'Local', 1798621200000, 1798612127445, 'Deploy it.');
