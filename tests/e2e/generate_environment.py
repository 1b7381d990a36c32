"""Prints entries that each hold a planted secret, under names that no preset lists.

Usage: generate_environment.py SEED
"""
import random
import string
import sys

NAMES = ["NPM_CONFIG_REGISTRY", "UV_INDEX", "JAVA_OPTS", "NODE_OPTIONS", "DEBUG", "APP_ENV", "PYTHONPATH",
         "DATABASE_URL", "COMPOSE_FILE", "GOFLAGS", "HF_ENDPOINT", "LD_LIBRARY_PATH", "PAGER"]
ENDINGS = ["", "_URL", "_PATH", "_FILE", "_DIR", "_ID", "_PORT", "_ENABLED", "_TOKEN", "_NAME", "_REGISTRY"]
FORMS = ["{}", "ghp_{}", "/{}", "/usr:/{}", "/usr/bin:{}", "true {}", "3000{}", "http://localhost/{}",
         "http://localhost:3000/a?b={}", "https://example.com/{}/npm/", "https://{}@example.com/",
         "postgres://app:{}@db.example.com/shop", "http://localhost,http://a:{}@example.com",
         '{{"value": "{}"}}', "-Dname={}", "--flag {}", "sqlite:///a.db?pragma={}"]

random.seed(sys.argv[1])
names = NAMES + ["X" + "".join(random.choices(string.ascii_uppercase, k=6)) + random.choice(ENDINGS)
                 for _ in range(150)]
for name in names:
    tail = random.choices(random.choice([string.ascii_letters + string.digits, "0123456789abcdef"]),
                          k=random.randint(20, 40))
    print(f"{name}={random.choice(FORMS).format('pl4nted' + ''.join(tail))}")
print("NODE_ENV=test")
