#!/bin/sh
echo "The sales report for $1 is ready."
