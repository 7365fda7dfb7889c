"""Threads count the primes below a limit, each in its own share of the numbers.

Usage: python3 primes.py THREADS
"""
import sys
from concurrent.futures import ThreadPoolExecutor

LIMIT = 150_000


def is_prime(number):
    divisor = 2
    while divisor * divisor <= number:
        if number % divisor == 0:
            return False
        divisor += 1
    return number > 1


def count_primes(numbers):
    return sum(map(is_prime, numbers))


threads = int(sys.argv[1])
blocks = [range(start, start + 10_000) for start in range(0, LIMIT, 10_000)]
with ThreadPoolExecutor(threads) as pool:
    print(sum(pool.map(count_primes, blocks)), "primes")
