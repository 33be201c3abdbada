CREATE TABLE readings (value int);
