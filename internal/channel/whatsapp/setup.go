package whatsapp

import "superagent/internal/channel"

// setups are what `init` and the panel ask.
var setups = []channel.Setup{
	{
		Caution: "Meta's terms bar general-purpose assistants, and you may lose the number: read docs/channels/whatsapp.md first.",
		Questions: []channel.Question{
			{Key: "phone_number_id", Words: "The phone number ID, from the app's API Setup page"},
			{Key: "token_env", Words: "A system user's token", Variable: "WHATSAPP_TOKEN"},
			{Key: "app_secret_env", Words: "The app's secret", Variable: "WHATSAPP_APP_SECRET"},
			{
				Key:      "verify_token_env",
				Words:    "A random string, which you also give Meta with https://YOUR-HOST/hooks/whatsapp",
				Variable: "WHATSAPP_VERIFY_TOKEN",
			},
			channel.AskAPIURL,
		},
	},
}
