// mcp-handler 1 answered at one path. Version 2 answers wherever it is called, also past a check on that path.

export function onlyAt(
  path: string,
  handler: (request: Request) => Promise<Response>,
): (request: Request) => Promise<Response> {
  return async (request) =>
    new URL(request.url).pathname === path ? handler(request) : new Response('Not found', { status: 404 });
}
