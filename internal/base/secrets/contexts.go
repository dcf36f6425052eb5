package secrets

import "strings"

// contextDetectors find credentials that have neither a pattern nor a name, by what stands before them.
func contextDetectors() []detector {
	list := []detector{
		{"://", (*scanner).urlPassword},
		{"bearer ", (*scanner).bearerToken},
		{"authorization", (*scanner).authorization},
		{"sig=", (*scanner).signature},
		{"signature=", (*scanner).signature},
		{"curl ", (*scanner).curlUser},
		{"mysql", (*scanner).mysqlPassword},
		{"auth", (*scanner).userAndPassword},
		{"base64,", (*scanner).skipEncodedData},
	}
	for _, c := range [...]struct{ before, kind string }{
		{"wandb login", "Weights & Biases API key"},
		{"wandb.login(", "Weights & Biases API key"},
		{"authtoken ", "ngrok token"},
		{"set_auth_token(", "access token"},
		{"set_access_token(", "access token"},
		{"set_api_key(", "API key"},
		{"AzureKeyCredential(", "Azure key"},
	} {
		list = append(list, detector{c.before, func(s *scanner, at int) { s.firstArgument(at+len(c.before), c.kind) }})
	}
	return list
}

// skipEncodedData passes over a data URL, where any short pattern turns up by chance.
func (s *scanner) skipEncodedData(at int) {
	if s.at(at-1) == ';' {
		s.resume = s.run(at+len("base64,"), base64)
	}
}

func (s *scanner) firstArgument(i int, kind string) {
	i = s.skipBlanks(i)
	for range 3 {
		if s.at(i) == '-' {
			i = s.skipBlanks(s.run(i, unquoted))
		}
	}
	if strings.HasPrefix(s.text[i:], "key=") {
		i += len("key=")
	}
	if isQuote(s.at(i)) {
		i++
	}
	if end := s.run(i, urlSafe); end-i >= 20 && isSurelyKey(s.text[i:end]) {
		s.add(i, end, kind, true)
	}
}

// urlPassword finds scheme://user:password@host. People leave an @ in a password unescaped, so the last one counts.
func (s *scanner) urlPassword(at int) {
	start, colon, sign := at+len("://"), 0, 0
	for i := start; i < min(len(s.text), start+512); i++ {
		c := s.text[i]
		if c <= ' ' || c == '/' || isQuote(c) || c == '\\' || (c == '?' || c == '#' || c == ',' || c == ';') && (colon == 0 || sign != 0) {
			break
		}
		if c == ':' && colon == 0 {
			colon = i
		} else if c == '@' && colon != 0 {
			sign = i
		}
	}
	if sign == 0 {
		return
	}
	password := s.text[colon+1 : sign]
	afterDigits := strings.TrimLeft(password, "0123456789")
	isPort := afterDigits != password && strings.IndexAny(afterDigits, "?#,;") == 0
	if !isPort && !isReference(password) {
		s.add(colon+1, sign, "password in a URL", isSurelyPassword(password))
	}
}

func (s *scanner) bearerToken(at int) {
	start := s.skipBlanks(at + len("bearer "))
	if end := s.run(start, bearer); end-start >= 16 && looksRandom(s.text[start:end]) {
		s.add(start, end, "bearer token", isSurelyKey(s.text[start:end]))
	}
}

// authorization finds the value of that header, as HTTP or any language writes it.
func (s *scanner) authorization(at int) {
	name := at + len("authorization")
	start := name
	for start < name+12 && strings.IndexByte("\"'`\\]:=>, ", s.at(start)) >= 0 {
		start++
	}
	if !strings.ContainsAny(s.text[name:start], ":=,") {
		return
	}
	scheme := s.run(start, urlSafe)
	known := false
	if s.at(scheme) == ' ' && scheme-start < 12 {
		switch strings.ToLower(s.text[start:scheme]) {
		case "basic", "bearer", "token", "bot", "key", "apikey", "api-key", "client-id":
			start, known = s.skipBlanks(scheme), true
		}
	}
	end := s.run(start, bearer)
	value := s.text[start:end]
	if sure := isSurelyKey(value); sure || known && len(value) >= 6 && !isPlaceholder(value) {
		s.add(start, end, "Authorization header", sure)
	}
}

// signature finds what makes a signed URL work. Azure's last for as long as their maker likes;
// the others expire within days, and fill the log of every download.
func (s *scanner) signature(at int) {
	if strings.IndexByte("?&;-", s.at(at-1)) < 0 {
		return
	}
	start := at + strings.IndexByte(s.text[at:], '=') + 1
	if end := s.run(start, bearer); end-start >= 24 && looksRandom(s.text[start:end]) {
		s.add(start, end, "Azure SAS token", start-at == len("sig=") && s.near(at, "sv=") && !s.inSignedURL(at) && !isPlaceholder(s.text[start:end]))
	}
}

// inSignedURL reports whether i is in a short-lived address that a server redirected a download to.
func (s *scanner) inSignedURL(i int) bool {
	const longest = 2048
	before := s.text[max(0, i-longest):i]
	start := strings.LastIndexAny(before, " \n\"'") + 1
	url := before[start:]
	return strings.Contains(url, "?") && (strings.HasSuffix(before[:start], "Location: ") ||
		containsAny(url, "X-Amz-", "X-Goog-", "Expires=", "release-assets.githubusercontent.com", "private-user-images.githubusercontent.com"))
}

// option returns where the value of a command's option starts, or 0.
func (s *scanner) option(command int, names ...string) int {
	line, _, _ := strings.Cut(s.text[command:min(len(s.text), command+256)], "\n")
	for _, name := range names {
		if i := strings.Index(line, name); i >= 0 {
			if i += command + len(name); isQuote(s.at(i)) {
				return i + 1
			}
			return i
		}
	}
	return 0
}

func (s *scanner) addPassword(start, end int) {
	if value := s.text[start:end]; !isReference(value) {
		s.add(start, end, "password", isSurelyPassword(value))
	}
}

func (s *scanner) curlUser(at int) {
	if start := s.option(at, " -u ", " --user "); start != 0 {
		end := s.run(start, unquoted)
		if colon := strings.IndexByte(sample(s.text[start:end]), ':'); colon >= 0 {
			s.addPassword(start+colon+1, end)
		}
	}
}

func (s *scanner) mysqlPassword(at int) {
	if s.at(at+len("mysql")) != ' ' && !strings.HasPrefix(s.text[at:], "mysqldump ") {
		return
	}
	if start := s.option(at, " -p"); start != 0 && s.option(at, " -u", " --user") != 0 {
		s.addPassword(start, s.run(start, unquoted))
	}
}

// userAndPassword finds auth=("user", "password") and HTTPBasicAuth("user", "password").
func (s *scanner) userAndPassword(at int) {
	i := s.skipBlanks(at + len("auth"))
	if s.at(i) == '=' {
		i = s.skipBlanks(i + 1)
	} else if !strings.HasSuffix(s.text[:at], "Basic") && !strings.HasSuffix(s.text[:at], "Digest") && !strings.HasSuffix(s.text[:at], "basic_") {
		return
	}
	if s.at(i) != '(' {
		return
	}
	if user, ok := s.quotedValue(i + 1); ok && s.at(user.end+1) == ',' {
		if password, ok := s.quotedValue(s.skipBlanks(user.end + 2)); ok {
			s.addPassword(password.start, password.end)
		}
	}
}
