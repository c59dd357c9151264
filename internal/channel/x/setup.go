package x

import "superagent/internal/channel"

// setups are what `init` and the panel ask.
var setups = []channel.Setup{
	{
		Caution: "X must approve replies written by AI, and suspends accounts otherwise. docs/channels/x.md has its terms, and how to get the token.",
		Questions: []channel.Question{
			{Key: "client_id", Words: "The app's OAuth 2.0 Client ID"},
			{Key: "refresh_token_env", Words: "The account's refresh token", Variable: "X_REFRESH_TOKEN"},
			channel.AskAPIURL,
		},
	},
}
