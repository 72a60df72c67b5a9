CREATE TABLE users (name, session);
