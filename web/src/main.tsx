import "./styles/base.css";
import { CSPProvider } from "@base-ui/react/csp-provider";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { Callout } from "./ui/Callout.tsx";

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <CSPProvider disableStyleElements>
      <Callout tone="info">Reins</Callout>
    </CSPProvider>
  </StrictMode>,
);
