package channel

// Setup is what `init` and the panel ask in order to configure one channel.
type Setup struct {
	// Name is what a person picks it by. Empty means the kind's own name.
	Name string
	// Personal says that the channel is the person's own, so that they are named as its owner.
	Personal bool
	// Caution is said before the questions.
	Caution   string
	Questions []Question
}

// Question fills one key of a channel.
type Question struct {
	Key, Words string
	// Variable makes the answer a secret. It is kept in this variable, and the key names that.
	Variable string
	// List says that the answer is several values, with commas or spaces between them.
	List bool
	// Usual, if set, suggests an answer from the earlier ones, which it gets by their keys.
	Usual func(answers map[string]string) string
}

// AskAPIURL is the question for a service that can be reached at another address than its own.
var AskAPIURL = Question{Key: "api_url", Words: "The API's address, unless it is the service's own"}
