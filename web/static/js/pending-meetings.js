// Applies the changes that a worker has not processed yet to a page of the meeting list.

/** `pending` is from `/api/backlog`. Those missing from `listings` are added if `isFirstPage`. */
export function mergePendingMeetings(listings, pending, isFirstPage) {
  const pendingById = new Map(pending.map((listing) => [listing.meeting, listing]));
  const listedIds = new Set(listings.map(({ meeting }) => meeting));
  const added = isFirstPage ? pending.filter(({ meeting }) => !listedIds.has(meeting)) : [];
  return [...added, ...listings].map((listing) => {
    const changes = pendingById.get(listing.meeting);
    if (!changes || listing.upload) return listing;
    return { ...listing, title: changes.title, state: changes.state, isPending: true };
  });
}
