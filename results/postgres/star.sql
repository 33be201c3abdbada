\set id random(1, 200000)
SELECT * FROM facts
  JOIN dimension_1 ON dimension_1.id = key_1
  JOIN dimension_2 ON dimension_2.id = key_2
  JOIN dimension_3 ON dimension_3.id = key_3
  JOIN dimension_4 ON dimension_4.id = key_4
  JOIN dimension_5 ON dimension_5.id = key_5
  JOIN dimension_6 ON dimension_6.id = key_6
  JOIN dimension_7 ON dimension_7.id = key_7
  JOIN dimension_8 ON dimension_8.id = key_8
  JOIN dimension_9 ON dimension_9.id = key_9
  JOIN dimension_10 ON dimension_10.id = key_10
WHERE facts.id = :id;
