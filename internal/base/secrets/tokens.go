package secrets

import "strings"

// format is a credential that its issuer marks with a prefix.
type format struct {
	kind        string
	prefixes    string // separated by spaces
	body        class
	least, most int // the length after the prefix; a most of 0 is no limit
}

// formats has the more exact of two that share a prefix later, since the later kind wins.
var formats = [...]format{
	{"AWS access key", "AKIA ASIA", alphanumeric, 16, 16},
	{"GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", alphanumeric, 30, 0},
	{"GitHub token", "github_pat_", urlSafe, 40, 0},
	{"GitLab token", "glpat- gldt- glrt- glptt-", dotted, 20, 0},
	{"OpenAI-style API key", "sk-", alphanumeric, 32, 0},
	{"OpenAI API key", "sk-proj- sk-svcacct- sk-admin- sk-None-", urlSafe, 20, 0},
	{"Anthropic API key", "sk-ant-", urlSafe, 20, 0},
	{"OpenRouter API key", "sk-or-v1-", alphanumeric, 32, 0},
	{"Google API key", "AIza", urlSafe, 35, 35},
	{"Google OAuth token", "ya29.", dotted, 30, 0},
	{"Google OAuth client secret", "GOCSPX-", urlSafe, 24, 0},
	{"Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xapp-", urlSafe, 20, 0},
	{"Slack webhook", "hooks.slack.com/services/", base64, 30, 0},
	{"Discord webhook", "discord.com/api/webhooks/", bearer, 60, 0},
	{"Hugging Face token", "hf_ api_org_", alphanumeric, 30, 40},
	{"Stripe key", "sk_live_ rk_live_ sk_test_ rk_test_ whsec_", alphanumeric, 20, 0},
	{"PyPI token", "pypi-AgE", urlSafe, 40, 0},
	{"npm token", "npm_", alphanumeric, 36, 36},
	{"Databricks token", "dapi", alphanumeric, 32, 32},
	{"Groq API key", "gsk_", alphanumeric, 40, 0},
	{"Replicate token", "r8_", alphanumeric, 37, 40},
	{"Perplexity API key", "pplx-", alphanumeric, 40, 0},
	{"xAI API key", "xai-", alphanumeric, 60, 0},
	{"NVIDIA API key", "nvapi-", urlSafe, 40, 0},
	{"LangSmith API key", "lsv2_", urlSafe, 32, 0},
	{"Pinecone API key", "pcsk_", urlSafe, 40, 0},
	{"Tavily API key", "tvly-", urlSafe, 28, 0},
	{"Kaggle API key", "KGAT_", alphanumeric, 30, 0},
	{"Weights & Biases API key", "wandb_v1_", urlSafe, 40, 0},
	{"SendGrid API key", "SG.", dotted, 66, 66},
	{"DigitalOcean token", "dop_v1_", alphanumeric, 64, 64},
	{"Docker Hub token", "dckr_pat_", urlSafe, 24, 0},
	{"Shopify token", "shpat_ shpss_", alphanumeric, 32, 32},
	{"Vault token", "hvs.", urlSafe, 24, 0},
	{"Mapbox secret token", "sk.eyJ", dotted, 60, 0},
	{"age secret key", "AGE-SECRET-KEY-1", alphanumeric, 58, 58},
}

func tokenDetectors() []detector {
	var list []detector
	for i := range formats {
		f := &formats[i]
		for prefix := range strings.FieldsSeq(f.prefixes) {
			list = append(list, detector{prefix, func(s *scanner, at int) { s.token(at, prefix, f) }})
		}
	}
	return append(list, detector{"eyJ", (*scanner).webToken}, detector{"PRIVATE KEY", (*scanner).privateKey})
}

func (s *scanner) token(at int, prefix string, f *format) {
	if !strings.HasPrefix(s.text[at:], prefix) || !s.startsWord(at) {
		return
	}
	start := at + len(prefix)
	end := s.run(start, f.body)
	if end > start && s.text[end-1] == '.' {
		end--
	}
	body := s.text[start:end]
	if len(body) < f.least || f.most != 0 && len(body) > f.most {
		// A preview may have cut it short, which leaves most of it to read.
		if len(body) >= 12 && len(body) < f.least && (end == len(s.text) || s.text[end] == '.' || strings.HasPrefix(s.text[end:], "…")) && looksRandom(body) {
			s.add(at, end, f.kind, false)
		}
		return
	}
	random := looksRandom(body)
	sure := random && !isPlaceholder(body)
	if prefix == "AKIA" || prefix == "ASIA" {
		// These have few digits, and a signed URL shows its signer's by design.
		random = body == strings.ToUpper(body) && (prefix == "AKIA" || strings.ContainsAny(body, "234567"))
		before, _ := s.lineBefore(at)
		sure = random && !isPlaceholder(body) && !strings.HasSuffix(before, "Credential=") && !strings.HasSuffix(before, "AWSAccessKeyId=")
	}
	if sure || random || len(prefix) > 3 && prefix != "ASIA" && prefix != "dapi" && !isPlaceholder(body) {
		s.add(at, end, f.kind, sure)
	}
}

// webToken finds a JSON Web Token: two objects and a signature.
func (s *scanner) webToken(at int) {
	if !strings.HasPrefix(s.text[at:], "eyJ") || !s.startsWord(at) {
		return
	}
	header := s.run(at, urlSafe)
	if header-at < 12 || !strings.HasPrefix(s.text[header:], ".eyJ") {
		return
	}
	payload := s.run(header+1, urlSafe)
	end := payload
	if s.at(payload) == '.' {
		end = s.run(payload+1, urlSafe)
	}
	s.resume = end
	s.add(at, end, "JSON Web Token", end-payload > 20 && !isPlaceholder(s.text[payload+1:end]) && !s.inSignedURL(at))
}

// privateKey finds the body of a PEM or PGP block, also when it is quoted line by line or cut short.
func (s *scanner) privateKey(at int) {
	const longestGap, shortestLine = 120, 32 // a gap holds quotes, indentation or the headers of an encrypted key
	rest := strings.TrimPrefix(s.text[at+len("PRIVATE KEY"):], " BLOCK")
	if !strings.HasPrefix(rest, "-----") || !strings.Contains(s.text[max(0, at-24):at], "BEGIN ") {
		return
	}
	start, end := 0, len(s.text)-len(rest)+len("-----")
	for i := end; i < len(s.text) && i-end < longestGap; {
		if strings.HasPrefix(s.text[i:], "-----") {
			if start != 0 {
				end = max(end, len(strings.TrimRight(s.text[:i], " \t\r\n\"'"))) // the last line may be short
			}
			break
		}
		if s.text[i] == '\\' {
			i += 2
			continue
		}
		stop := s.run(i, base64)
		if stop-i >= shortestLine {
			if start == 0 {
				start = i
			}
			end = stop
		}
		i = max(stop, i+1)
	}
	if start != 0 {
		s.resume = end
		s.add(start, end, "private key", !containsAny(strings.ToLower(sample(s.text[start:end])), "xxxxxxxx", "your", "example"))
	}
}
