SET hive.exec.dynamic.partition.mode=nonstrict;
-- The table's own 256 buckets would make a thousand files for nine rows.
ALTER TABLE webrequest CLUSTERED BY (hostname, sequence) INTO 2 BUCKETS;

-- The same views in hours 8 and 9 of 5 August, and in hour 10 of the 6th.
INSERT INTO pageview_hourly PARTITION (year, month, day, hour) (project, access_method, agent_type, user_agent_map, view_count, year, month, day, hour)
SELECT project, method, agent, map('os_family', os, 'os_major', os_major, 'browser_family', browser, 'browser_major', major), views,
  2024, 8, if(hour = 10, 6, 5), hour
FROM (
  SELECT stack(7,
    'en.wikipedia', 'desktop', 'user', 'Linux', '6', 'Firefox', '128', 5000,
    'en.wikipedia', 'desktop', 'user', 'Linux', '6', 'Firefox', '128', 2000,
    'en.wikipedia', 'desktop', 'user', 'Haiku', '1', 'WebPositive', '1', 3,
    'en.wikipedia', 'desktop', 'spider', 'Linux', '6', 'Crawler', '2', 900,
    'en.wikipedia', 'mobile app', 'user', 'Android', '14', 'App', '7', 40,
    'de.wiktionary', 'mobile web', 'user', 'iOS', '17', 'Safari', '17', 3000,
    'wikidata', 'desktop', 'user', 'Plan 9', '4', 'Mothra', '1', 1
  ) AS (project, method, agent, os, os_major, browser, major, views)
) v LATERAL VIEW explode(array(8, 9, 10)) h AS hour;

-- On the 5th, two Android installations and one on iOS count. On the 6th, one on Android does.
INSERT INTO webrequest PARTITION (webrequest_source, year, month, day, hour)
  (hostname, sequence, user_agent, uri_path, uri_query, x_analytics_map, webrequest_source, year, month, day, hour)
SELECT 'cache', 1, agent, path, query, str_to_map(header, ',', '='), source, 2024, 8, day, hour
FROM (
  SELECT stack(9,
    'WikipediaApp/2.7 (Android 14)', '/api/rest_v1/page', '', 'wmfuuid=a', 'text', 5, 0,
    'WikipediaApp/2.7 (Android 14)', '/w/api.php', '?action=mobileview&appInstallID=a', 'https=1', 'text', 5, 23,
    'WikipediaApp/2.7 (Android 14)', '/w/api.php', '?appInstallID=b&action=mobileview', 'https=1', 'text', 5, 23,
    'WikipediaApp/7.5 (iPhone)', '/api/rest_v1/page', '', 'wmfuuid=c', 'text', 5, 0,
    'WikipediaApp/7.5 (iPhone)', '/w/api.php', '?action=query&appInstallID=d', 'https=1', 'text', 5, 0,
    'WikipediaApp/7.5 (iPhone)', '/api/rest_v1/page', '', 'https=1', 'text', 5, 0,
    'WikipediaApp/7.5 (iPhone)', '/api/rest_v1/page', '', 'wmfuuid=e', 'upload', 5, 0,
    'Mozilla/5.0', '/api/rest_v1/page', '', 'wmfuuid=f', 'text', 5, 0,
    'WikipediaApp/2.7 (Android 14)', '/api/rest_v1/page', '', 'wmfuuid=a', 'text', 6, 0
  ) AS (agent, path, query, header, source, day, hour)
) r;
