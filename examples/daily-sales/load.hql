CREATE DATABASE IF NOT EXISTS shop;
USE shop;

CREATE TABLE IF NOT EXISTS products (product_id STRING, name STRING, category STRING)
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';

CREATE TABLE IF NOT EXISTS raw_orders (
  order_id INT, region STRING, product_id STRING, quantity INT, price DECIMAL(8,2))
ROW FORMAT DELIMITED FIELDS TERMINATED BY ',';

CREATE TABLE IF NOT EXISTS sales (order_id INT, region STRING, product_id STRING, amount DECIMAL(10,2))
PARTITIONED BY (dt STRING) STORED AS PARQUET;

LOAD DATA LOCAL INPATH 'products.csv' OVERWRITE INTO TABLE products;
LOAD DATA LOCAL INPATH 'orders.csv' OVERWRITE INTO TABLE raw_orders;

-- OVERWRITE makes it safe to run a day again.
INSERT OVERWRITE TABLE sales PARTITION (dt = '${day}')
SELECT order_id, region, product_id, quantity * price FROM raw_orders;
