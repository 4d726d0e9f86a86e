// What went wrong with a request, in words that tell the reader what to do.

export class RequestError extends Error {
  /** `advice` is for the reader; `detail` is the server's own account, for whoever runs it. */
  constructor(heading, advice, detail = "", status = 0) {
    super(advice);
    Object.assign(this, { heading, detail, status });
  }
}

const SIGN_IN = [
  "Sign in to search",
  "Try again and enter your user name and password, or reload the page to sign in.",
];
const FORBIDDEN = [
  "You may not search here",
  "Choose another index, or ask your administrator for access to this one.",
];
const BUSY = ["The search server is busy", "Wait a moment, and try again."];
const DOWN = [
  "The search server is not answering",
  "It may be restarting. Try again in a minute, and tell your administrator if it lasts.",
];
const TOO_LONG = ["This search is too long", "Use fewer words or filters."];
const FAILED = [
  "The search failed",
  "Try again. If it keeps failing, give your administrator the details below.",
];

const BY_CAUSE = [
  [
    /index_closed/,
    "This index is closed",
    "Choose another index, or ask your administrator to open this one.",
  ],
  [/index_not_found/, "Nothing by that name", "Check the name of the index, or choose one from the list."],
  [/too_many_(nested_)?clauses|maxClauseCount/, ...TOO_LONG],
  [/circuit_breaking|rejected_execution/, ...BUSY],
];
const BY_STATUS = {
  200: SIGN_IN, // a page that is not JSON is most often a sign-in form
  400: ["This search was refused", "Change the search or its settings. The details below name the cause."],
  401: SIGN_IN,
  403: FORBIDDEN,
  404: ["Nothing by that name", "Check the address, and the name of the index."],
  413: TOO_LONG,
  414: TOO_LONG,
  429: BUSY,
  502: DOWN,
  503: DOWN,
  504: DOWN,
};

export function failureOf(status, answer) {
  const error = answer?.error;
  const cause = error?.root_cause?.[0] ?? error;
  const reason = typeof error === "string" ? error : [cause?.type, cause?.reason].filter(Boolean).join(": ");
  const known = BY_CAUSE.find(([pattern]) => pattern.test(reason))?.slice(1);
  const [heading, advice] = known ?? BY_STATUS[status] ?? FAILED;
  return new RequestError(heading, advice, [`HTTP ${status}`, reason].filter(Boolean).join(", "), status);
}
