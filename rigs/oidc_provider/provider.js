// Usage: node provider.js PORT REDIRECT_URI. Any password signs in `NAME`, or `NAME+GROUP+GROUP` with those groups.

import { generateKeyPairSync, randomUUID } from "node:crypto";
import Provider from "oidc-provider";

const [port, redirect] = process.argv.slice(2);
const key = generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" });

new Provider(`http://127.0.0.1:${port}`, {
  clients: [{
    client_id: "lowtide",
    client_secret: "a secret: with+signs",
    redirect_uris: [redirect],
    grant_types: ["authorization_code", "urn:ietf:params:oauth:grant-type:device_code"],
  }],
  claims: { email: ["email", "email_verified"], profile: ["name"], groups: ["groups"] },
  cookies: { keys: [randomUUID()] },
  features: { deviceFlow: { enabled: true } },
  jwks: { keys: [key] },
  pkce: { required: () => true },
  findAccount(_context, id) {
    const [name, ...groups] = id.split("+");
    return { accountId: id, claims: () => ({ sub: id, email: `${name}@example.com`, email_verified: true, groups }) };
  },
}).listen(Number(port), "127.0.0.1");
