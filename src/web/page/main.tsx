import { type JSX, render } from "preact";
import { useState } from "preact/hooks";
import { LocationProvider, Route, Router } from "preact-iso/router";
import type { Me } from "../schemas.ts";
import { call, forgetTokens, keepTypedToken, type Refusal, takeLaunchToken } from "./api.ts";
import { useData } from "./hooks.ts";
import { Card, Pending, submitted } from "./parts.tsx";
import { RunPage } from "./run.tsx";
import { RunList } from "./run-list.tsx";
import { StartPage } from "./start.tsx";

const THEME = "ralph-theme";
const THEMES = ["auto", "light", "dark"];

function ThemeButton(): JSX.Element {
  const [theme, setTheme] = useState(localStorage.getItem(THEME) ?? "auto");
  document.documentElement.dataset.theme = theme;
  function cycle(): void {
    const next = THEMES[THEMES.indexOf(theme) + 1] ?? "auto";
    localStorage.setItem(THEME, next);
    setTheme(next);
  }
  return (
    <button type="button" class="bare" onClick={cycle}>
      Theme: {theme}
    </button>
  );
}

async function signOut(): Promise<void> {
  forgetTokens();
  // Without OAuth there is no cookie, and no such route.
  await call("/auth/logout", "POST").catch(() => {});
  location.assign("/");
}

function SignIn({ refusal }: { refusal: Refusal }): JSX.Element {
  const enter = submitted(({ token = "" }) => {
    keepTypedToken(token.trim());
    location.reload();
  });
  return (
    <div class="narrow">
      <Card title="Sign in">
        <p>{refusal.message}</p>
        {refusal.signIn && (
          <p>
            <a
              class="button primary"
              href={`${refusal.signIn}?next=${encodeURIComponent(location.pathname)}`}
              onClick={forgetTokens}
            >
              Sign in with GitHub
            </a>
          </p>
        )}
        <form class="row" onSubmit={enter}>
          <input name="token" type="password" aria-label="Token" placeholder="Token" pattern=" *[!-~]+ *" required />
          <button type="submit">Use this token</button>
        </form>
      </Card>
    </div>
  );
}

function App(): JSX.Element {
  const loaded = useData<Me>("/api/me");
  const { data: me, error } = loaded;
  return (
    <LocationProvider scope={/^\/($|new|runs\/)/}>
      <header class="top">
        <a href="/" class="brand">
          <img src="/assets/icon.svg" alt="" width="22" height="22" /> Ralph
        </a>
        <ThemeButton />
        {me?.host === "github" && (
          <button type="button" class="bare" onClick={signOut}>
            Sign out {me.login}
          </button>
        )}
      </header>
      <main>
        {me && (
          <Router>
            <Route path="/new" component={StartPage} me={me} />
            <Route path="/runs/:id/:tab?/:item?" component={RunPage} />
            <Route default component={RunList} me={me} />
          </Router>
        )}
        {!me && (error?.status === 401 ? <SignIn refusal={error} /> : <Pending of={loaded} />)}
      </main>
    </LocationProvider>
  );
}

takeLaunchToken();
// Opening a new launch's address in the same tab changes only the fragment.
addEventListener("hashchange", () => takeLaunchToken() && location.reload());
render(<App />, document.body);
