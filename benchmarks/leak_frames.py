"""The sentences of the leak corpus. `@@` stands where a value goes."""

Row = tuple[str, str, str]  # kind, language, sentence


def rows(kind: str, **by_language: list[str]) -> list[Row]:
    return [(kind, lang, t) for lang, texts in by_language.items() for t in texts]


VENDOR_FRAMES = rows(
    "vendor",
    en=["- The user pasted @@ into the chat.", "- The new key is @@.", "export SERVICE_API_KEY=@@"],
    de=["- Der neue Schlüssel lautet `@@` (seit Montag)."],
    zh=["- 用户给的密钥是@@，下周轮换。", "| 密钥 | **@@** | 已确认 |"],
)
PASSWORD_ROWS = (
    rows(
        "url",
        en=[
            "- DB: postgres://app:@@@db.corp.test:5432/main",
            "`redis://:@@@cache.corp.test:6379/0`",
        ],
        de=[
            "- Remote ist https://anna:@@@git.firma.test/a.git",
            "- mongodb+srv://root:@@@m.firma.test/x",
        ],
        zh=[
            "- 连接串mysql://root:@@@db.gongsi.test/shop已可用",
            "- 队列：amqp://mq:@@@mq.gongsi.test/",
        ],
    )
    * 2
    + rows(
        "assign",
        en=[
            "password=@@",
            'DB_PASSWORD="@@"',
            "  password: @@",
            '{"user": "bo", "password": "@@"}',
            "- ran `PGPASSWORD=@@ psql -U app`",
            "client_secret = '@@'",
            "- ran `mysql --password=@@ shop`",
        ],
        de=["passwort=@@", "- In der .env steht `SMTP_PASS=@@`", 'kennwort: "@@"'],
        zh=[
            "- 配置里写了password=@@，需要改",
            "- 环境变量 `REDIS_PWD=@@`",
            "密码=@@",
            "passwd：@@",
        ],
    )
    + rows(
        "prose",
        en=[
            "- The wifi password is @@ for now.",
            "- Her password is `@@`.",
            "- **Password:** @@",
            "- Password for the NAS: **@@**",
            "| Router password | @@ |",
            "- He changed the password to @@ today.",
            '- The passphrase is "@@"',
            "- Log in as admin with password @@",
            "- pw: @@",
            "- Login is admin / @@",
            "- Use @@ as the password.",
            "- The password for the staging box is @@",
        ],
        de=[
            "- Das WLAN-Passwort ist @@ bis Freitag.",
            "- Mein Passwort lautet `@@`.",
            "- **Passwort:** @@",
            "- Kennwort für das NAS: **@@**",
            "| Router-Passwort | @@ |",
            "- Passwort wurde auf @@ geändert.",
            "- Das Kennwort ist „@@“",
            "- Anmeldung als admin mit Passwort @@",
            "- PW: @@",
            "- Zugangsdaten: admin / @@",
            "- Nimm @@ als Passwort.",
            "- Das Datenbankpasswort ist @@",
        ],
        zh=[
            "- 无线密码是@@别外传",
            "- 我的密码是`@@`。",
            "- **密码**：@@",
            "- NAS的密码：**@@**",
            "| 路由器密码 | @@ |",
            "- 密码已改成@@了",
            "- 口令为“@@”",
            "- 账号admin密码@@",
            "- 密码：@@",
            "- 登录信息：admin / @@",
            "- 用@@作为密码",
            "- 测试服务器的密码为@@，端口22",
        ],
    )
)
BEARER_ROWS = rows(
    "bearer",
    en=['curl -H "Authorization: Bearer @@" https://api.corp.test/v1', "Authorization: Bearer @@"],
    de=["- Header `Authorization: Bearer @@` funktioniert.", "X-Api-Key: @@"],
    zh=["- 请求头用Bearer @@即可", "- 请求头：Authorization: Bearer @@"],
)


FIXED_NEGATIVES = (
    rows(
        "pointer",
        en=[
            "- The password is in 1Password.",
            "- Password: see Bitwarden, item NAS",
            "- The password is wrong.",
            "- The token is stored in `~/.config/gh/hosts.yml`.",
            "- The password was rotated on 2026-03-04.",
            "- Password is required for sudo.",
            "| Router password | KeePassXC |",
            "- API key: op://Private/OpenAI/key",
            "- Password hashing uses argon2id.",
            "- The password is `$DB_PASSWORD` from the env.",
            "- Password: [[Vault-Access]]",
            "- Bearer tokens expire after 3600s.",
            "- pwd: /srv/project2",
        ],
        de=[
            "- Das Passwort liegt in KeePass.",
            "- Passwort: siehe 1Password",
            "- Das Passwort ist abgelaufen.",
            "- Kennwort wurde am 04.03.2026 geändert.",
            "| Passwort | im Tresor |",
            "- **Passwort:** unbekannt",
            "- Das Passwort ist mindestens 12 Zeichen lang.",
            "- Der Schlüssel liegt unter `~/.ssh/id_ed25519`.",
            "- Die Steuer-ID steht im Ordner Finanzen 2025.",
        ],
        zh=[
            "- 密码在保险箱里",
            "- 密码：见1Password",
            "- 密码是用户自己保管的",
            "- 密码已于2026-03-04更换",
            "| 密码 | 存在Bitwarden里 |",
            "- 密钥放在`~/.ssh/id_ed25519`",
            "- 密码为空时会报错",
            "- 密码使用bcrypt加密",
            "- 身份证号不要记录",
            "- 密码学作业用AES-256-GCM",
        ],
    )
    + rows(
        "placeholder",
        en=[
            "- My key is sk-…",
            'api_key = "<your-key>"',
            "Authorization: Bearer ${TOKEN}",
            "password=****",
            "password=<password>",
            'password = os.environ["DB_PASSWORD"]',
            "token: ${{ secrets.GITHUB_TOKEN }}",
            'API_KEY="YOUR_API_KEY_HERE"',
            "postgres://user:${PGPASSWORD}@db.corp.test/x",
            "password: null",
            'password="[REDACTED]"',
            "- URL form: https://user:password@host/path",
            "password: str = field()",
        ],
        de=[
            "- „Mein API-Key ist sk-…“ wird verweigert.",
            "- Passwort: ********",
            "passwort=<dein-passwort>",
            "- Volltextsuche nach sk-, BEGIN PRIVATE KEY, password= – keine Treffer.",
            "SMTP_PASS=$SMTP_PASS",
        ],
        zh=[
            "- 密码：******",
            "- 密钥是sk-xxxx（示例）",
            "password=<你的密码>",
            'api_key="在此填写"',
            "- 密码：{{password}}",
        ],
    )
    + rows(
        "word",
        en=[
            "- Use sk-learn for the baseline.",
            "- See task-refactor-authentication-middleware-v2.",
            "- Wrote risk-assessment-for-quarterly-planning-2026.md",
            "- Run disk-usage-report-2026-03-04-full.",
            "- Uses hf_hub_download and npm_config_registry.",
            "- key: sk-ecdsa-sha2-nistp256@openssh.com",
        ],
        de=["- Ticket task-datenbank-migration-phase-2 ist fertig.", "- Locale sk-SK fehlt noch."],
        zh=["- 用sk-learn跑基线", "- 见flask-sqlalchemy-migration-notes-2026"],
    )
)
