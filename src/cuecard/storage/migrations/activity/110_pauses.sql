-- When each project was paused, so that history leaves those times out. The project '' is all.
CREATE TABLE pauses (project TEXT NOT NULL, began REAL NOT NULL, ended REAL);
