package secrets

import (
	"strings"
	"testing"
)

func TestPrintedSettings(t *testing.T) {
	forms := []string{
		"password: §", "db:\n  password: §\n  port: 1", "password = §", "[db]\nPassword = §\n", "DB_PASSWORD=§", "  - POSTGRES_PASSWORD=§\n  - A=b",
		"spring.datasource.password=§", "client_secret: §  # prod", "api_key: §", "GITLAB_PAT=§", "export DB_PASS=§", `'user: ana\npassword: §\n'`, `'DB_PASSWORD=§\nA=b'`,
		"machine h login ana password §", "machine h\n  login ana\n  password §\n", "user ana\nDB_PASSWORD §\n", "password\t§", "password -> §",
		"[{'name': 'DB_PASSWORD', 'value': '§'}, {'name': 'HOST', 'value': 'db'}]", `{"Name": "/prod/db/password", "Type": "SecureString", "Value": "§"}`,
		"- name: DB_PASSWORD\n  value: §\n", "EnvVar(name='API_KEY', value='§')", "{\n  \"key\": \"secret\",\n  \"value\": \"§\"\n}",
		"user,password,n\nana,§,1\nbo,§,2\n", `'user;password\nana;§\n'`, "user\tpassword\nana\t§", "\"user\",\"api_key\"\n\"a, b\",\"§\"", "name,value\nhost,db\nDB_PASSWORD,§\n",
		"          name  value\n0  DB_PASSWORD  §\n1         HOST  db\n",
		"<password>§</password>", "<server><id>a</id><clientSecret>§</clientSecret></server>",
		"Cookie: §", "> Set-Cookie: §", "{'Cookie': '§', 'Accept': 'a'}", "{'api_keys': ['§']}", "creds = '§'",
	}
	for _, value := range []string{"blue.river.42", "Summer_2024", "ab&Zq10x", "correcthorse", "p@ss#w0rd!"} {
		for _, form := range forms {
			value := value // a cookie has a form of its own
			if strings.Contains(form, "Cookie") {
				value = "sid=" + value + "; theme=dark"
			}
			if got, want := RedactOutput(strings.ReplaceAll(form, "§", value)), strings.ReplaceAll(form, "§", Redacted); got != want {
				t.Errorf("%s in %q became %q", value, form, got)
			}
		}
	}
	for text, want := range map[string]string{
		"INFO connect user=ana password=Summer_2024 port=1": "INFO connect user=ana password=§ port=1",
		"password: correct horse battery":                   "password: §",
		"password: 12345678":                                "password: §",
	} {
		if got := Redact(text); got != strings.ReplaceAll(want, "§", Redacted) {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestCodeAndProseAboutCredentialsStay(t *testing.T) {
	for _, text := range []string{
		"password = args.password", "password = db_password", "password = getpass()", "password: str", "password: SecretStr", "password: Optional[str] = None",
		"    password=settings.DB_PW,", "connect(password=passwd, host=h)", "password: The password of the user", "Password required", "Password: incorrect",
		"token expired", "import secrets", "auth = HTTPBasicAuth(u, p)", "auth='kerberos'", "secret = os.environ['A']", "PASSWORD = DB_PASSWORD", "cookies = 12",
		"f(user,\n  password,\n  a,b)", "user, password = pair\na, b = c", "api_key: required", "if password == expected:", "author: Shakespeare", "credit: mastercard",
		"login <user> <password> <host>", "<token>running</token>", "<password>${env.PW}</password>", "<key>name</key>",
		"id2token = {0: 'hello'}", "{'token_str': 'paris', 'token': 3000}", "base_token = 'ETH'", "QUOTE_TOKEN = 'USDC'", "Token(token='running')", "token: tokenization", "token 50256",
		"google-auth   2.28.1\nazure-keyvault-secrets 4.7.0\ngoogle-auth-1.6.3    |   45 KB | : 100%\n", "date_pat = 'a+b+c+d+'", "token,count\nlanguage,3\n##ization,1\n", "          token    id\n0  Ġinternational  3230\n1         Paris  3000\n2         don't     1\n3    東京都庁舎前     2\n",
	} {
		if got := RedactOutput(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestNamesOfCredentials(t *testing.T) {
	for name := range strings.FieldsSeq("api_keys secrets passwords creds db_creds GITLAB_PAT github_pat session.auth access_tokens cookies id_token oauth2_token") {
		if got := RedactValue(NameIn(name), "('hello',)"); got != "('"+Redacted+"',)" {
			t.Errorf("%s became %s", name, got)
		}
	}
	for name := range strings.FieldsSeq("id2token idx2token token_str base_token token top_token pat date_pat keys tokens author use_auth") {
		if got := RedactValue(NameIn(name), "{0: 'hello'}"); got != "{0: 'hello'}" {
			t.Errorf("%s became %s", name, got)
		}
	}
}

func TestKnownValues(t *testing.T) {
	var known Known
	for path, value := range map[string]string{
		"password": `it's a\b&c`, "api_keys openai": "correcthorse", "creds user": "analyst_1", "token": "tokenization", "DB_PASSWORD": "postgres", "city": "Trondheim", "secret": "apple",
	} {
		known.Learn(strings.Fields(path), value)
	}
	for text, want := range map[string]string{
		`login it's a\b&c failed`: "login § failed", `["it's a\\b&c"]`: `["§"]`, "?p=it%27s+a%5Cb%26c": "?p=§", "xcorrecthorsex": "x§x", "'see correcth...": "'see §...",
		"analyst_1 tokenization postgres Trondheim apple correct answer": "",
	} {
		if want == "" {
			want = text
		}
		if got := known.Redact(text); got != strings.ReplaceAll(want, "§", Redacted) {
			t.Errorf("%q became %q", text, got)
		}
	}
	if got := known.RedactWithin("a cor", "rect", "horse"); got != Redacted {
		t.Errorf("a page became %q", got)
	}
}
