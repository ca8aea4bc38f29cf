package binding

import (
	"slices"
	"strings"

	"github.com/sheetsync/sheetsync/internal/lazy"
)

var (
	// wordStarts finds the words inside passwordHash, APIKey and token2.
	wordStarts = lazy.Regexp(`[A-Z]+[a-z]*|[a-z]+`)
	acronymEnd = lazy.Regexp(`([A-Z])([A-Z][a-z]{2})`)

	// secretTerms may be written as one word or as several, as apikey and api_key are.
	secretTerms = strings.Fields(`password passwords passwd pwd passphrase passcode passhash pwhash userpass passwort
		secret secrets token salt otp totp hotp credential credentials jwt
		passwordhash passwordsalt passworddigest hashedpassword encryptedpassword clientsecret secretkey
		accesstoken refreshtoken authtoken apitoken remembertoken resettoken accesstokens refreshtokens apitokens
		apikey apikeys privatekey privkey accesskey authkey encryptionkey signingkey sessionkey activationkey resetkey masterkey
		recoverycode recoverycodes backupcode backupcodes resetcode twofactorcode verificationcode securitycode securityanswer
		cardnumber cardnum cardno ccnumber ccnum creditcard creditcardnumber cvv cvc ssn socialsecurity
		pw smtppass dbpass mailpass emailpass ftppass adminpass rootpass loginpass pinhash cardpin userpin mfaseed otpseed`)
	// runTogether finds the terms that are unmistakable even inside a word, as in newpassword and oauthtoken.
	runTogether = lazy.Regexp(`passw(or)?d(s|hash|salt)?$|(token|secret)$`)
	// secretNames are secrets' only as a whole name, unlike boarding_pass.
	secretNames = []string{"pass", "pin"}

	// A name with one of factsBefore ahead of the term, or one of factsAfter behind it, tells about a secret without holding it.
	factsBefore = strings.Fields("is has needs must require requires force use uses failed num")
	factsAfter  = strings.Fields(`at on date time timestamp expires expiry expiration expired changed updated sent used count attempts
		enabled required verified confirmed type id length limit usage lifetime ttl policy status name brand`)
)

// LooksSecret reports whether a column's name is like that of a password, a key or a card number. It goes by whole words.
func LooksSecret(name string) bool {
	words := wordStarts().FindAllString(acronymEnd().ReplaceAllString(name, "${1}_$2"), -1)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	if len(words) == 1 && slices.Contains(secretNames, words[0]) {
		return true
	}
	for start := range words {
		for end := start + 1; end <= len(words); end++ {
			term := strings.Join(words[start:end], "")
			if !slices.Contains(secretTerms, term) && (end > start+1 || !runTogether().MatchString(term)) {
				continue
			}
			isFact := start > 0 && slices.Contains(factsBefore, words[0])
			isFact = isFact || (end < len(words) && slices.Contains(factsAfter, words[len(words)-1]))
			if !isFact {
				return true
			}
		}
	}
	return false
}
