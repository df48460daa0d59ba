"""The built-in brain as an MCP server."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import mcp.types as types
from mcp.server import Server, ServerRequestContext

from brainsweep.brain import tools
from brainsweep.brain.builtin.collection import Collection, View
from brainsweep.records.chat import Tool, ToolResult

# Takes a tool's name, its arguments and the request's `_meta`.
Answer = Callable[[str, Mapping[str, Any], Mapping[str, Any]], ToolResult]


def make_server(offered: Sequence[Tool], answer: Answer) -> Server[Any]:
    names = {tool.name for tool in offered}

    async def list_tools(
        context: ServerRequestContext[Any], params: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[describe_tool(tool) for tool in offered])

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        try:
            if params.name not in names:
                raise tools.unknown_tool(params.name, offered)
            result = answer(params.name, params.arguments or {}, params.meta or {})
        except tools.MistakeError as mistake:
            result = mistake.result()
        return tool_reply(result)

    server: Server[Any] = Server("brainsweep", on_list_tools=list_tools, on_call_tool=call_tool)
    server.middleware.clear()  # the SDK's tracing, which nobody here collects
    return server


def read(
    documents: Collection | View, name: str, arguments: Mapping[str, Any], most_hits: int
) -> ToolResult:
    """Answer a fetch or a search."""
    if name == tools.SEARCH.name:
        return tools.hits_result(documents.search(*tools.search_arguments(arguments, most_hits)))
    source_ids, page = tools.fetch_arguments(arguments)
    for source_id in source_ids:
        if document := documents.get(source_id):
            return tools.page_result(document, page)
    return tools.miss_result(source_ids[0])


def tool_reply(result: ToolResult) -> types.CallToolResult:
    return types.CallToolResult(
        content=[types.TextContent(text=result.text)], is_error=result.is_error
    )


def describe_tool(tool: Tool) -> types.Tool:
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=dict(tool.parameters),
        annotations=types.ToolAnnotations(read_only_hint=tool in tools.READ_TOOLS),
    )
