const MAX_MESSAGE_LENGTH = 300
/** A shorter header value, such as AES256, is no secret, and may be what the message is about. */
const MIN_SECRET_LENGTH = 8

/** A server's own message as a sentence for ours, or nothing. It may echo the request, so secrets are taken out. */
export function quoteServer(message: string | undefined, secrets: (string | undefined)[]): string {
  let text = message ?? ''
  for (const secret of secrets) {
    if (secret !== undefined && secret.length >= MIN_SECRET_LENGTH) text = text.replaceAll(secret, '…')
  }
  // A long unbroken word may be a token that `authorize` added.
  text = text.replace(/[\w+/=%]{32,}|(?<=\b(?:Bearer |sig=))\S+/g, '…').replace(/[\s\p{C}]+/gu, ' ')
  return text && ` It says: "${text.slice(0, MAX_MESSAGE_LENGTH)}"`
}
