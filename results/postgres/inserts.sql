INSERT INTO readings SELECT generate_series(1, 100);
