"""Single sign-on: whom the hub trusts, what their JWTs prove, and what that lets a person do."""
